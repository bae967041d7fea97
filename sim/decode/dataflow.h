// Which nodes of a function define and use each value.
#pragma once

#include <algorithm>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "sim/decode/graph.h"

namespace simtcheck::sim {

using ValueSet = std::unordered_set<uint32_t>;

inline std::string_view opcode_of(const Node& node) { return node.statement != nullptr ? node.statement->opcode : ""; }

inline bool is_access(const Node& node) {
  return node.action == Action::load || node.action == Action::store || node.action == Action::update;
}

// Its outputs come from its inputs, and not from memory.
inline bool computes(const Node& node) { return node.flow != Flow::visible && !node.outputs.empty(); }

// The graph must stay as it is. Closures take no account of where a register is redefined.
class Dataflow {
 public:
  explicit Dataflow(const Graph& graph);

  const std::vector<const Node*>& definitions(uint32_t value) const { return definitions_[value]; }
  const std::vector<const Node*>& users(uint32_t value) const { return users_[value]; }

  // The value that this one is a copy of, perhaps in another state space.
  uint32_t original(uint32_t value) const;
  // Two accesses with the same place, and no change to its value between, have the same address.
  std::pair<uint32_t, uint64_t> place_of(const Node& access) const {
    return {original(access.inputs.front().id), access.immediate};
  }

  // These values, and all that they are computed from; and the same the other way.
  ValueSet sources(const std::vector<Value>& values) const;
  ValueSet derived(const std::vector<Value>& values) const;

 private:
  using Links = std::vector<std::vector<const Node*>>;

  static ValueSet closure(const std::vector<Value>& values, const Links& links, std::vector<Value> Node::*side);

  Links definitions_;
  Links users_;
};

inline bool holds_any(const ValueSet& set, const std::vector<Value>& values) {
  return std::ranges::any_of(values, [&](Value value) { return set.contains(value.id); });
}

}  // namespace simtcheck::sim
