#include <span>

#include "sim/decode/passes.h"

namespace simtcheck::sim {

void mark_arithmetic_shifts(Graph& graph) {
  std::vector<uint8_t> bytes_stored(graph.values.size());
  for (const Node& node : graph.nodes) {
    if (node.action != Action::store) continue;
    for (const Value data : std::span(node.inputs).subspan(1)) bytes_stored[data.id] = data.bytes;
  }
  for (Node& node : graph.nodes) {
    if (node.tracking != Tracking::moves || node.statement == nullptr || node.outputs.empty()) continue;
    const std::string_view opcode = node.statement->opcode;
    const Value result = node.outputs.front();
    const bool scales = opcode == "shl" || opcode == "shr" || opcode == "mul";
    if (scales && bytes_stored[result.id] == result.bytes) node.tracking = Tracking::sampled;
  }
}

}  // namespace simtcheck::sim
