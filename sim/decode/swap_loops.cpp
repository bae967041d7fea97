// Finds the parts of a compare-and-swap loop: the load that makes its first guess, and accesses that are widened to a
// word because the hardware has no narrower one.
#include <map>
#include <optional>
#include <set>

#include "sim/decode/dataflow.h"
#include "sim/decode/passes.h"

namespace simtcheck::sim {
namespace {

bool is_swap(const Node& node) { return node.action == Action::update && std::get<AtomicForm>(node.form).compares; }

// Follows a load's value through the function. It is only a guess if it takes the place of a failed swap's result: it
// goes into the swap, and into no test that the swap's result does not go into as well.
class Guess {
 public:
  Guess(const Graph& graph, const Dataflow& flow, const std::vector<const Node*>& swaps)
      : graph_(graph), flow_(flow), swaps_(swaps) {
    std::vector<Value> outputs;
    for (const Node* swap : swaps) outputs.insert(outputs.end(), swap->outputs.begin(), swap->outputs.end());
    results_ = flow.derived(outputs);
  }

  bool is_made_by(const Node& load) {
    constexpr size_t kMostStates = 20'000;
    for (const Value output : load.outputs) go_on(load, {nullptr, output.id, false});
    while (!open_.empty() && seen_.size() < kMostStates) {
      const State state = open_.back();
      open_.pop_back();
      if (!visit(state)) return false;
    }
    return open_.empty() && is_compared_;
  }

 private:
  // On the way to `node`, `value` holds something of the load's.
  struct State {
    const Node* node;
    uint32_t value;
    bool swapped;

    auto operator<=>(const State&) const = default;
  };

  void go_on(const Node& from, State state) {
    const auto reach = [&](const Node* node) {
      state.node = node;
      if (seen_.insert(state).second) open_.push_back(state);
    };
    for (const uint32_t target : from.targets) reach(&graph_.nodes[target]);
    if (from.falls_through()) reach(&from + 1);
  }

  // nvcc copies a loop's first test to before the loop.
  bool is_tested_again(uint32_t predicate) const {
    const auto tests_a_result = [&](const Node* node) {
      return opcode_of(*node) == "setp" && holds_any(results_, node->inputs);
    };
    return results_.contains(predicate) || std::ranges::any_of(flow_.definitions(predicate), [&](const Node* test) {
             return std::ranges::any_of(
                 test->inputs, [&](Value bound) { return std::ranges::any_of(flow_.users(bound.id), tests_a_result); });
           });
  }

  bool visit(State state) {
    const Node& node = *state.node;
    const auto is_it = [&](Value value) { return value.id == state.value; };
    const bool branches =
        node.guard && (node.flow == Flow::branch || node.flow == Flow::exit || node.flow == Flow::ret);
    // From here the guess has been found right, or replaced.
    if (branches && state.swapped && results_.contains(node.guard->predicate.id)) return true;
    if (node.guard && is_it(node.guard->predicate) && !(branches && is_tested_again(state.value))) return false;
    const bool uses = std::ranges::any_of(node.inputs, is_it);
    if (std::ranges::count(swaps_, &node) != 0) {
      if (is_it(node.inputs[0])) return false;
      is_compared_ |= is_it(node.inputs[1]);
      state.swapped = true;
    } else if (uses && (node.flow != Flow::compute || node.action != Action::none)) {
      return false;
    } else if (uses) {
      for (const Value output : node.outputs) go_on(node, {nullptr, output.id, state.swapped});
    }
    if (node.guard || std::ranges::none_of(node.outputs, is_it)) go_on(node, state);
    return true;
  }

  const Graph& graph_;
  const Dataflow& flow_;
  const std::vector<const Node*>& swaps_;
  ValueSet results_;
  std::set<State> seen_;
  std::vector<State> open_;
  bool is_compared_ = false;
};

// The mask, if the value is `x & mask`.
std::optional<uint32_t> mask_of(const Graph& graph, const Dataflow& flow, uint32_t value) {
  const auto& definitions = flow.definitions(flow.original(value));
  if (definitions.size() != 1 || opcode_of(*definitions[0]) != "and" || definitions[0]->inputs.size() != 2) return {};
  return graph.values[definitions[0]->inputs[1].id].literal;
}

// `p & ~3`, `p & ~2`, `p - (p & 3)` or `p - (p & 2)`.
bool is_rounded_to_a_word(const Graph& graph, const Dataflow& flow, uint32_t address) {
  const auto is_low = [](uint32_t mask) { return mask == 2 || mask == 3; };
  if (const auto mask = mask_of(graph, flow, address)) return is_low(~*mask);
  const auto& definitions = flow.definitions(flow.original(address));
  return definitions.size() == 1 && opcode_of(*definitions[0]) == "sub" && definitions[0]->inputs.size() == 2 &&
         is_low(mask_of(graph, flow, definitions[0]->inputs[1].id).value_or(0));
}

void mark_retests(Graph& graph, const Dataflow& flow, const Node& swap) {
  for (const Node* user : flow.users(swap.outputs.front().id)) {
    const auto is_guess = [&](Value input) { return input.id == swap.inputs[1].id; };
    if (user->tracking == Tracking::compares && std::ranges::any_of(user->inputs, is_guess))
      graph.nodes[user - graph.nodes.data()].tracking = Tracking::retests;
  }
}

}  // namespace

void mark_swap_loops(Graph& graph, const Dataflow& flow) {
  std::map<std::pair<uint32_t, uint64_t>, std::vector<const Node*>> swaps;
  for (const Node& node : graph.nodes) {
    if (is_swap(node)) swaps[flow.place_of(node)].push_back(&node);
  }
  for (const Node& node : graph.nodes) {
    if (!is_access(node) || node.action == Action::store) continue;
    Site& site = *node.site;
    const auto there = site.order == Order::plain ? swaps.find(flow.place_of(node)) : swaps.end();
    site.seeds_swap = there != swaps.end() && Guess(graph, flow, there->second).is_made_by(node);
    site.widened = site.size == 4 && (site.order != Order::plain || site.seeds_swap) &&
                   is_rounded_to_a_word(graph, flow, node.inputs.front().id);
    if (site.seeds_swap || (site.widened && node.action == Action::load)) site.idle_bytes = ~uint32_t{0};
    if (site.widened && is_swap(node) && !node.outputs.empty()) mark_retests(graph, flow, node);
  }
}

}  // namespace simtcheck::sim
