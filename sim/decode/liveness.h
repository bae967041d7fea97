#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/decode/graph.h"

namespace simtcheck::sim {

// Where the values of the frame bank are needed.
struct Liveness {
  struct Interval {
    uint32_t first = ~uint32_t{0};  // Node numbers, both included. Empty for a value that no node names.
    uint32_t last = 0;
  };

  std::vector<Interval> intervals;                       // By value.
  std::vector<uint32_t> at_entry;                        // Values.
  std::map<uint32_t, std::vector<uint32_t>> at_latches;  // Values, by node.
  std::vector<std::vector<uint32_t>> at_blocks;          // Values, by basic block. Empty unless asked for.
};

Liveness find_liveness(const Graph& graph, const std::vector<BasicBlock>& blocks, bool at_every_block);

}  // namespace simtcheck::sim
