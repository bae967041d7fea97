#include <algorithm>
#include <array>
#include <map>

#include "sim/decode/passes.h"

namespace simtcheck::sim {

namespace {

void hoist_address_patterns(Graph& graph) {
  std::map<uint32_t, Value> patterns;  // By address.
  for (Node& node : graph.nodes) {
    auto* form = std::get_if<MemoryForm>(&node.form);
    if (node.action != Action::load && node.action != Action::store) continue;
    if (form->space != ptx::Space::shared || form->element != 4 || form->count != 1 || node.site->async) continue;
    const Value address = node.inputs.front();
    const Bank bank = graph.values[address.id].bank;
    if (bank == kFrameBank) continue;
    const auto [pattern, is_new] = patterns.try_emplace(address.id, Value{static_cast<uint32_t>(graph.values.size())});
    if (is_new) {
      graph.values.push_back({.bank = bank});
      graph.hoisted.push_back(
          {.action = Action::describe_pattern, .outputs = {pattern->second}, .inputs = {address}, .depends_on = bank});
    }
    form->has_pattern = true;
    node.inputs.push_back(pattern->second);
  }
}

}  // namespace

// A register with one pure definition holds the same value wherever that definition has run, so it may run early.
void hoist(Graph& graph) {
  // Past these sizes, fetching a hoisted row from the host's cache costs more than computing it.
  std::array<int64_t, kFrameBank> room = {64 << 10, 16 << 10, 12 << 10};

  std::vector<uint32_t> definitions(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const Value output : node.outputs) ++definitions[output.id];
  }
  for (Node& node : graph.nodes) {
    if (node.flow != Flow::compute || node.guard) continue;
    if (std::ranges::any_of(node.outputs, [&](Value output) { return definitions[output.id] != 1; })) continue;
    uint8_t level = node.depends_on;
    for (const Value input : node.inputs) level |= graph.values[input.id].bank;
    if (level == kFrameBank || room[level] <= 0) continue;
    for (const Value output : node.outputs) {
      graph.values[output.id].bank = static_cast<Bank>(level);
      room[level] -= row_size(graph.values[output.id].width);
    }
    node.depends_on = static_cast<Bank>(level);
    graph.hoisted.push_back(node);
    node.hoisted = true;
  }
  hoist_address_patterns(graph);
}

}  // namespace simtcheck::sim
