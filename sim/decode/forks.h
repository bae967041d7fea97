// Branches whose two sides only compute, and meet again, as in tanhf. One matters only where those results do.
#pragma once

#include <unordered_map>

#include "sim/decode/graph.h"

namespace simtcheck::sim {

inline bool is_pure(const Node& node) {
  return (node.flow == Flow::compute || node.flow == Flow::guarded) && node.action == Action::none;
}

struct Fork {
  uint32_t join = 0;
  std::vector<uint32_t> sides;
};
using Forks = std::unordered_map<uint32_t, Fork>;  // All by node number.

Forks find_forks(const std::vector<Node>& nodes);

}  // namespace simtcheck::sim
