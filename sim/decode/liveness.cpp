#include "sim/decode/liveness.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace simtcheck::sim {
namespace {

using Numbers = std::vector<uint32_t>;

// The blocks that read a value before writing it, and those that are sure to write it.
struct Uses {
  Numbers exposed;
  Numbers killed;
};

void extend(Liveness::Interval& interval, uint32_t node) {
  interval.first = std::min(interval.first, node);
  interval.last = std::max(interval.last, node);
}

std::vector<Uses> find_uses(const Graph& graph, const std::vector<BasicBlock>& blocks, Liveness& liveness) {
  std::vector<Uses> uses(graph.values.size());
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    const auto noted = [&](const Numbers& list) { return !list.empty() && list.back() == block; };
    for (uint32_t index = blocks[block].begin; index < blocks[block].end; ++index) {
      const Node& node = graph.nodes[index];
      const auto read = [&](Value value) {
        if (graph.values[value.id].bank != kFrameBank) return;
        extend(liveness.intervals[value.id], index);
        Uses& use = uses[value.id];
        if (!noted(use.killed) && !noted(use.exposed)) use.exposed.push_back(block);
      };
      std::ranges::for_each(node.inputs, read);
      if (node.guard) read(node.guard->predicate);
      for (const Value output : node.outputs) {
        extend(liveness.intervals[output.id], index);
        const bool kills = !node.guard || graph.values[output.id].temporary;
        if (kills && !noted(uses[output.id].killed)) uses[output.id].killed.push_back(block);
      }
    }
  }
  return uses;
}

// Tells, with no walk, of a block from which every way back leads to an earlier one and meets no loop.
class Straits {
 public:
  explicit Straits(const std::vector<BasicBlock>& blocks)
      : is_strait_(blocks.size()), looping_before_(blocks.size() + 1) {
    std::vector<int> loops(blocks.size() + 1);
    uint32_t furthest = 0;
    for (uint32_t block = 0; block < blocks.size(); ++block) {
      is_strait_[block] = furthest <= block;
      for (const uint32_t successor : blocks[block].successors) {
        furthest = std::max(furthest, successor);
        if (successor > block) continue;
        ++loops[successor];
        --loops[block + 1];
      }
    }
    std::partial_sum(loops.begin(), loops.end(), loops.begin());
    for (uint32_t block = 0; block < blocks.size(); ++block)
      looping_before_[block + 1] = looping_before_[block] + (loops[block] != 0 ? 1 : 0);
  }

  bool leads_straight_back(uint32_t from, uint32_t to) const {
    return to < from && is_strait_[to] && looping_before_[from + 1] == looping_before_[to];
  }

 private:
  std::vector<bool> is_strait_;  // No branch jumps over it.
  Numbers looping_before_;
};

}  // namespace

// Walks back from each value's exposed uses, so the cost is the size of the live ranges, not blocks times values.
Liveness find_liveness(const Graph& graph, const std::vector<BasicBlock>& blocks, bool at_every_block) {
  Liveness liveness{.intervals = std::vector<Liveness::Interval>(graph.values.size())};
  liveness.at_blocks.resize(at_every_block ? blocks.size() : 0);
  std::vector<Uses> uses = find_uses(graph, blocks, liveness);
  std::vector<Numbers> predecessors(blocks.size());
  for (uint32_t block = 0; block < blocks.size(); ++block) {
    for (const uint32_t successor : blocks[block].successors) predecessors[successor].push_back(block);
  }
  const Straits straits(blocks);
  Numbers live_in(blocks.size(), ~uint32_t{0});  // The last value to be so.
  Numbers kills = live_in;
  for (uint32_t value = 0; value < uses.size(); ++value) {
    for (const uint32_t block : uses[value].killed) kills[block] = value;
    const Numbers& killed = uses[value].killed;
    for (Numbers pending = std::move(uses[value].exposed); !pending.empty();) {
      const uint32_t block = pending.back();
      pending.pop_back();
      if (std::exchange(live_in[block], value) == value) continue;
      const uint32_t begin = blocks[block].begin;
      extend(liveness.intervals[value], begin);
      if (!at_every_block && !killed.empty() && straits.leads_straight_back(block, killed.front())) continue;
      if (at_every_block) liveness.at_blocks[block].push_back(value);
      if (block == 0) liveness.at_entry.push_back(value);
      if (graph.nodes[begin].flow == Flow::latch) liveness.at_latches[begin].push_back(value);
      for (const uint32_t predecessor : predecessors[block]) {
        extend(liveness.intervals[value], blocks[predecessor].end - 1);
        if (kills[predecessor] != value) pending.push_back(predecessor);
      }
    }
  }
  return liveness;
}

}  // namespace simtcheck::sim
