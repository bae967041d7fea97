#include <algorithm>
#include <span>

#include "sim/decode/passes.h"

namespace simtcheck::sim {

namespace {

bool is_on_integers(const ptx::Statement& statement) {
  const auto is_integer = [](std::string_view modifier) {
    return modifier.size() == 3 && std::string_view("bsu").find(modifier[0]) != std::string_view::npos &&
           (modifier.ends_with("16") || modifier.ends_with("32") || modifier.ends_with("64"));
  };
  return !statement.has("cc") && std::ranges::any_of(statement.modifiers, is_integer);
}

void mark_integer_arithmetic(Graph& graph) {
  constexpr std::string_view kProducts[] = {"mul", "mad", "mul24", "mad24", "dp4a", "dp2a"};
  for (Node& node : graph.nodes) {
    if (node.tracking != Tracking::mixes || node.statement == nullptr || !is_on_integers(*node.statement)) continue;
    const std::string_view opcode = node.statement->opcode;
    if (opcode == "add" || opcode == "sub") node.tracking = Tracking::sums;
    if (std::ranges::count(kProducts, opcode) != 0) node.tracking = Tracking::multiplies;
    if (opcode == "setp" && node.inputs.size() >= 2) node.tracking = Tracking::compares;
  }
}

// A shift that is stored whole is a multiplication or a division. Any other may be packing or unpacking bytes, which
// leaves undefined data a mere copy.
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

}  // namespace

void refine_tracking(Graph& graph) {
  mark_arithmetic_shifts(graph);
  mark_integer_arithmetic(graph);
}

}  // namespace simtcheck::sim
