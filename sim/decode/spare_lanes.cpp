// Finds the threads whose load cannot matter. Code for a tile that is smaller than the block may load it in every
// thread, and store the result under a test of threadIdx.x that only a few pass.
#include <bitset>
#include <numeric>
#include <unordered_map>

#include "sim/decode/dataflow.h"
#include "sim/decode/passes.h"

namespace simtcheck::sim {
namespace {

constexpr size_t kThreads = 1024;
using ThreadSet = std::bitset<kThreads>;
using ByThread = std::vector<uint32_t>;  // Empty if it depends on more than threadIdx.x.

const ThreadSet kEveryThread = ~ThreadSet();

std::optional<uint32_t> apply(const ptx::Statement& statement, uint32_t a, uint32_t b) {
  const std::string_view opcode = statement.opcode;
  if (opcode == "and") return a & b;
  if (opcode == "or") return a | b;
  if ((a | b) >> 31 != 0) return std::nullopt;  // Then the type's sign would matter.
  if (opcode == "shr") return b < 32 ? a >> b : 0;
  if (opcode != "setp" || !(statement.has("b32") || statement.has("u32") || statement.has("s32"))) return std::nullopt;
  if (statement.has("eq") || statement.has("ne")) return (a == b) == statement.has("eq");
  if (statement.has("lt") || statement.has("ge")) return (a < b) == statement.has("lt");
  if (statement.has("gt") || statement.has("le")) return (a > b) == statement.has("gt");
  return std::nullopt;
}

class ThreadTests {
 public:
  ThreadTests(const Graph& graph, const Dataflow& flow) : graph_(graph), flow_(flow) {
    for (const Node& node : graph.nodes) steps_[node.statement] += node.action != Action::read_special ? 1 : 0;
  }

  ThreadSet may_run(const Node& node) {
    return node.guard ? may_be(node.guard->predicate, !node.guard->negated) : kEveryThread;
  }

  ThreadSet may_be(Value predicate, bool wanted, int depth = 0) {
    const Node* node = definition(predicate);
    if (node == nullptr || depth > kDeepest) return kEveryThread;
    if (wanted && is_conjunction(*node))
      return may_be(node->inputs[0], true, depth + 1) & may_be(node->inputs[1], true, depth + 1);
    const ByThread& known = evaluate(predicate, 0);
    ThreadSet threads = kEveryThread;
    for (size_t thread = 0; thread < known.size(); ++thread) threads[thread] = (known[thread] != 0) == wanted;
    return threads;
  }

  bool is_conjunction(const Node& node) const {
    return opcode_of(node) == "and" && node.statement->has("pred") && node.inputs.size() == 2 &&
           steps_.at(node.statement) == 1;
  }

 private:
  static constexpr int kDeepest = 8;

  // The one node that sets the value, if that is all that its statement does.
  const Node* definition(Value value) const {
    const auto& nodes = flow_.definitions(value.id);
    if (nodes.size() != 1 || nodes[0]->guard || nodes[0]->outputs[0].id != value.id) return nullptr;
    return nodes[0]->action == Action::read_special || steps_.at(nodes[0]->statement) == 1 ? nodes[0] : nullptr;
  }

  const ByThread& evaluate(Value value, int depth) {
    const auto [entry, is_new] = known_.try_emplace(value.id);
    ByThread& known = entry->second;
    if (is_new && depth <= kDeepest && value.bytes <= 4) known = compute(value, depth + 1);
    return known;
  }

  ByThread compute(Value value, int depth) {
    if (const auto literal = graph_.values[value.id].literal) return ByThread(kThreads, *literal);
    const Node* node = definition(value);
    if (node == nullptr) return {};
    ByThread result(kThreads);
    if (node->action == Action::read_special) {
      std::iota(result.begin(), result.end(), 0);
      return std::get<Special>(node->form) == Special::thread_index && node->immediate == 0 ? result : ByThread();
    }
    if (node->inputs.empty() || node->statement == nullptr) return {};
    const ByThread& a = evaluate(node->inputs[0], depth);
    if (a.empty() || (opcode_of(*node) == "mov" && node->inputs.size() + node->outputs.size() == 2)) return a;
    if (node->action == Action::shuffle) return is_uniform_in_warps(a) ? a : ByThread();
    if (node->inputs.size() != 2) return {};
    const ByThread& b = evaluate(node->inputs[1], depth);
    for (size_t thread = 0; thread < kThreads; ++thread) {
      const auto each = b.empty() ? std::nullopt : apply(*node->statement, a[thread], b[thread]);
      if (!each) return {};
      result[thread] = *each;
    }
    return result;
  }

  static bool is_uniform_in_warps(const ByThread& values) {
    for (size_t thread = 0; thread < kThreads; ++thread)
      if (values[thread] != values[thread / kWarpSize * kWarpSize]) return false;
    return true;
  }

  const Graph& graph_;
  const Dataflow& flow_;
  std::unordered_map<const ptx::Statement*, int> steps_;
  std::unordered_map<uint32_t, ByThread> known_;
};

LaneMask lanes_of(const ThreadSet& threads, size_t warp) {
  return static_cast<LaneMask>((threads >> warp * kWarpSize & ThreadSet(kAllLanes)).to_ulong());
}

ThreadSet whole_warps(ThreadSet threads) {
  for (size_t warp = 0; warp < kThreads / kWarpSize && !threads.all(); ++warp)
    if (lanes_of(threads, warp) != 0) threads |= ThreadSet(kAllLanes) << warp * kWarpSize;
  return threads;
}

// For each value, the threads in which it may reach memory, a branch or an address.
class Relevance {
 public:
  Relevance(const Graph& graph, const Dataflow& flow, ThreadTests& tests)
      : graph_(graph), flow_(flow), tests_(tests), threads_(graph.values.size()) {
    for (const Node& node : graph.nodes) pending_.push_back(&node);
    while (!pending_.empty()) {
      const Node* node = pending_.back();
      pending_.pop_back();
      pass_back(*node);
    }
  }

  ThreadSet of_outputs(const Node& node) const {
    ThreadSet all;
    for (const Value output : node.outputs) all |= threads_[output.id];
    return all;
  }

 private:
  void pass_back(const Node& node) {
    const bool is_pure = (node.flow == Flow::compute || node.flow == Flow::guarded) && node.action == Action::none;
    const ThreadSet results = of_outputs(node);
    if (node.guard) add(node.guard->predicate, is_pure ? results : kEveryThread);
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      if (tests_.is_conjunction(node)) {
        add(node.inputs[index], results & tests_.may_be(node.inputs[1 - index], true));
      } else if (is_pure) {
        add(node.inputs[index], results);
      } else if (index == 0 && (node.action == Action::shuffle || node.action == Action::redux ||
                                node.action == Action::redux_signed)) {
        add(node.inputs[index], sources_of(node, results));
      } else {
        add(node.inputs[index], is_access(node) ? tests_.may_run(node) : kEveryThread);
      }
    }
  }

  // The lanes that give their values to these in a shuffle or a reduction.
  ThreadSet sources_of(const Node& node, const ThreadSet& takers) const {
    const bool is_butterfly =
        node.action == Action::shuffle && static_cast<ShuffleMode>(node.immediate) == ShuffleMode::butterfly;
    const std::optional<uint64_t> distance = is_butterfly ? graph_.values[node.inputs[1].id].literal : std::nullopt;
    if (!distance) return whole_warps(takers);
    ThreadSet givers = takers;
    for (size_t thread = 0; thread < kThreads; ++thread)
      if (takers[thread]) givers.set(thread ^ *distance % kWarpSize);
    return givers;
  }

  void add(Value value, const ThreadSet& more) {
    if ((more & ~threads_[value.id]).none()) return;
    threads_[value.id] |= more;
    std::ranges::copy(flow_.definitions(value.id), std::back_inserter(pending_));
  }

  const Graph& graph_;
  const Dataflow& flow_;
  ThreadTests& tests_;
  std::vector<ThreadSet> threads_;
  std::vector<const Node*> pending_;
};

}  // namespace

void mark_spare_lanes(Graph& graph) {
  const auto is_guarded_write = [](const Node& node) {
    return node.guard && (node.action == Action::store || node.action == Action::update);
  };
  if (std::ranges::none_of(graph.nodes, is_guarded_write)) return;
  const Dataflow flow(graph);
  ThreadTests tests(graph, flow);
  const Relevance relevance(graph, flow, tests);
  for (const Node& node : graph.nodes) {
    if (node.action != Action::load || node.site->order != Order::plain) continue;
    const ThreadSet spare = ~relevance.of_outputs(node);
    for (size_t warp = 0; warp < kThreads / kWarpSize && spare.any() && !spare.all(); ++warp)
      node.site->spare_lanes.push_back(lanes_of(spare, warp));
  }
}

}  // namespace simtcheck::sim
