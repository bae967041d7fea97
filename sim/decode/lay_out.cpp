// Blocks are ordered by nested strongly connected components: topologically, with each loop in one piece. That works
// for irreducible loops too, which only lose some convergence.
#include <fmt/format.h>

#include <algorithm>
#include <queue>
#include <unordered_set>
#include <utility>

#include "sim/base/refused.h"
#include "sim/decode/passes.h"

namespace simtcheck::sim {
namespace {

constexpr int kMaxLoopDepth = 200;
constexpr uint32_t kNone = ~uint32_t{0};

using Blocks = std::vector<uint32_t>;

class Layout {
 public:
  explicit Layout(Graph& graph) : graph_(graph), blocks_(find_blocks(graph.nodes)), originals_(blocks_.size()) {}

  void run() {
    refuse_deep_loops();
    place(reachable(), 0);
    emit();
  }

 private:
  [[noreturn]] static void refuse() { throw Refused(fmt::format("loops are nested over {} deep", kMaxLoopDepth)); }

  // Laying out takes a pass for each level, so one search counts them first. A block is in the loop of each header that
  // is above it in the search, and to which one that is below it goes back.
  void refuse_deep_loops() const {
    enum class State : uint8_t { unseen, open, header, done };
    struct Visit {
      uint32_t block;
      size_t next = 0;
      int loops = 0;
    };
    std::vector<State> states(blocks_.size());
    states[0] = State::open;
    for (std::vector<Visit> path{{0}}; !path.empty();) {
      Visit& visit = path.back();
      if (visit.loops > kMaxLoopDepth) refuse();
      if (visit.next == blocks_[visit.block].successors.size()) {
        const int still_open = visit.loops - (std::exchange(states[visit.block], State::done) == State::header ? 1 : 0);
        path.pop_back();
        if (!path.empty()) path.back().loops += still_open;
      } else if (const uint32_t to = blocks_[visit.block].successors[visit.next++]; states[to] == State::open) {
        states[to] = State::header;
        ++visit.loops;
      } else if (states[to] == State::unseen) {
        states[to] = State::open;
        path.push_back({to});
      }
    }
  }

  Blocks reachable() const {
    std::vector<bool> seen(blocks_.size());
    Blocks found = {0};
    seen[0] = true;
    for (size_t next = 0; next < found.size(); ++next) {
      for (const uint32_t successor : blocks_[found[next]].successors) {
        if (!seen[successor]) found.push_back(successor);
        seen[successor] = true;
      }
    }
    std::ranges::sort(found);
    return found;
  }

  // The edges that stay inside `region`, by position in it.
  std::vector<Blocks> edges_within(const Blocks& region) const {
    std::vector<Blocks> edges(region.size());
    for (size_t from = 0; from < region.size(); ++from) {
      for (const uint32_t successor : blocks_[region[from]].successors) {
        const auto to = std::ranges::lower_bound(region, successor);
        if (to != region.end() && *to == successor) edges[from].push_back(to - region.begin());
      }
    }
    return edges;
  }

  // Kosaraju's algorithm. A component is named by one of its members.
  static Blocks components(const std::vector<Blocks>& edges) {
    Blocks finished;
    std::vector<Blocks> reversed(edges.size());
    std::vector<bool> seen(edges.size());
    std::vector<std::pair<uint32_t, size_t>> stack;
    for (uint32_t root = 0; root < edges.size(); ++root) {
      if (!seen[root]) stack.emplace_back(root, 0);
      seen[root] = true;
      while (!stack.empty()) {
        const auto [from, next] = stack.back();
        if (next == edges[from].size()) {
          finished.push_back(from);
          stack.pop_back();
          continue;
        }
        ++stack.back().second;
        const uint32_t to = edges[from][next];
        reversed[to].push_back(from);
        if (!seen[to]) stack.emplace_back(to, 0);
        seen[to] = true;
      }
    }
    Blocks component(edges.size(), kNone);
    for (auto root = finished.rbegin(); root != finished.rend(); ++root) {
      for (Blocks pending = {*root}; !pending.empty();) {
        const uint32_t member = pending.back();
        pending.pop_back();
        if (component[member] != kNone) continue;
        component[member] = *root;
        pending.insert(pending.end(), reversed[member].begin(), reversed[member].end());
      }
    }
    return component;
  }

  // `region` is sorted. Among the components that are free to come next, the earliest in the PTX does.
  void place(const Blocks& region, int depth) {
    if (depth > kMaxLoopDepth) refuse();
    const std::vector<Blocks> edges = edges_within(region);
    const Blocks component = components(edges);
    std::vector<Blocks> members(region.size());
    Blocks unplaced_edges(region.size());
    Blocks entry(region.size(), kNone);
    for (uint32_t from = 0; from < region.size(); ++from) {
      members[component[from]].push_back(from);
      for (const uint32_t to : edges[from]) {
        if (component[to] == component[from]) continue;
        ++unplaced_edges[component[to]];
        entry[component[to]] = std::min(entry[component[to]], to);
      }
    }
    std::priority_queue<uint32_t, Blocks, std::greater<>> free;
    for (uint32_t name = 0; name < region.size(); ++name) {
      if (!members[name].empty() && unplaced_edges[name] == 0) free.push(members[name].front());
    }
    while (!free.empty()) {
      const uint32_t first = free.top();
      const uint32_t name = component[first];
      free.pop();
      if (members[name].size() == 1 && std::ranges::count(edges[first], first) == 0) {
        order_.push_back(region[first]);
      } else {
        Blocks loop;
        for (const uint32_t member : members[name]) loop.push_back(region[member]);
        place_loop(loop, region[entry[name] == kNone ? first : entry[name]], depth);
      }
      for (const uint32_t member : members[name]) {
        for (const uint32_t to : edges[member]) {
          if (component[to] != name && --unplaced_edges[component[to]] == 0) free.push(members[component[to]].front());
        }
      }
    }
  }

  void place_loop(const Blocks& loop, uint32_t header, int depth) {
    const auto latch = static_cast<uint32_t>(blocks_.size());
    const ptx::Statement* closes = nullptr;
    for (const uint32_t member : loop) {
      for (uint32_t& successor : blocks_[member].successors) {
        if (successor != header) continue;
        successor = latch;
        closes = graph_.nodes[blocks_[member].end - 1].statement;
      }
    }
    blocks_.push_back({.successors = {header}});
    latches_.push_back({.flow = Flow::latch, .form = LoopForm{.polls = mark_polls(loop)}, .statement = closes});
    place(loop, depth + 1);
    order_.push_back(latch);
  }

  // Returns whether the loop may wait for another thread.
  bool mark_polls(const Blocks& loop) {
    bool waits = false;
    bool stores = false;
    std::unordered_set<uint32_t> changing;
    std::vector<const Node*> loads;
    for (const uint32_t member : loop) {
      for (uint32_t index = blocks_[member].begin; index < blocks_[member].end; ++index) {
        const Node& node = graph_.nodes[index];
        waits |= node.waits;
        for (const Value output : node.outputs) {
          if (!node.hoisted && node.depends_on == kFrameBank) changing.insert(output.id);
          if (std::ranges::any_of(node.inputs,
                                  [&](Value input) { return changing.contains(input.id) || input.id == output.id; })) {
            changing.insert(output.id);
          }
        }
        if (!std::holds_alternative<MemoryForm>(node.form) || node.site == nullptr) continue;
        stores |= node.site->effect != Effect::read && std::get<MemoryForm>(node.form).space != ptx::Space::local;
        if (node.waits) loads.push_back(&node);
      }
    }
    for (const Node* load : loads) load->site->polls |= !stores && !changing.contains(load->inputs.front().id);
    return waits;
  }

  void emit() {
    std::vector<Node> nodes;
    Blocks position(blocks_.size());
    for (size_t place = 0; place < order_.size(); ++place) {
      position[order_[place]] = nodes.size();
      emit_block(order_[place], place + 1 < order_.size() ? order_[place + 1] : kNone, nodes);
    }
    for (Node& node : nodes) {
      for (uint32_t& target : node.targets) target = position[target];
    }
    graph_.nodes = std::move(nodes);
  }

  // Leaves block numbers in the nodes' targets.
  void emit_block(uint32_t number, uint32_t next, std::vector<Node>& nodes) {
    const BasicBlock& block = blocks_[number];
    Blocks successors = block.successors;
    if (number >= originals_) {
      nodes.push_back(std::move(latches_[number - originals_]));
      nodes.back().targets = successors;
      return;
    }
    Node& last = graph_.nodes[block.end - 1];
    const ptx::Statement* statement = last.statement;
    if (last.flow == Flow::branch && last.guard && successors.front() == next) {
      last.guard->negated = !last.guard->negated;
      std::swap(successors.front(), successors.back());
    }
    const bool jumps_on = last.falls_through() && successors.back() != next;
    std::copy_n(successors.begin(), last.targets.size(), last.targets.begin());
    for (uint32_t index = block.begin; index < block.end; ++index) {
      if (!graph_.nodes[index].hoisted) nodes.push_back(std::move(graph_.nodes[index]));
    }
    if (jumps_on) nodes.push_back({.flow = Flow::branch, .targets = {successors.back()}, .statement = statement});
  }

  Graph& graph_;
  std::vector<BasicBlock> blocks_;  // The latches come after the originals.
  size_t originals_;
  std::vector<Node> latches_;
  Blocks order_;
};

}  // namespace

void lay_out(Graph& graph) { Layout(graph).run(); }

}  // namespace simtcheck::sim
