#include "sim/decode/dataflow.h"

namespace simtcheck::sim {

Dataflow::Dataflow(const Graph& graph) : definitions_(graph.values.size()), users_(graph.values.size()) {
  for (const auto* nodes : {&graph.hoisted, &graph.nodes}) {
    for (const Node& node : *nodes) {
      if (node.action == Action::describe_pattern) continue;
      for (const Value output : node.outputs) definitions_[output.id].push_back(&node);
      for (const Value input : node.inputs) users_[input.id].push_back(&node);
    }
  }
}

uint32_t Dataflow::original(uint32_t value) const {
  constexpr int kLongestChain = 16;
  for (int links = 0; links < kLongestChain && definitions_[value].size() == 1; ++links) {
    const Node& node = *definitions_[value].front();
    const std::string_view opcode = opcode_of(node);
    // An access may need its address in another width first.
    const bool copies = node.inputs.size() == 1 && node.outputs.size() == 1 &&
                        (opcode == "mov" || opcode == "ld" || opcode == "st" || opcode == "atom");
    if (!computes(node) || node.guard || (!copies && opcode != "cvta") || node.inputs.empty()) break;
    value = node.inputs.front().id;
  }
  return value;
}

ValueSet Dataflow::closure(const std::vector<Value>& values, const Links& links, std::vector<Value> Node::*side) {
  ValueSet found;
  for (std::vector<Value> open = values; !open.empty();) {
    const uint32_t value = open.back().id;
    open.pop_back();
    if (!found.insert(value).second) continue;
    for (const Node* node : links[value]) {
      if (computes(*node)) open.insert(open.end(), (node->*side).begin(), (node->*side).end());
    }
  }
  return found;
}

ValueSet Dataflow::sources(const std::vector<Value>& values) const {
  return closure(values, definitions_, &Node::inputs);
}

ValueSet Dataflow::derived(const std::vector<Value>& values) const { return closure(values, users_, &Node::outputs); }

}  // namespace simtcheck::sim
