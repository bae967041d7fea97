#include <algorithm>
#include <unordered_map>

#include "sim/decode/dataflow.h"
#include "sim/decode/passes.h"

namespace simtcheck::sim {
namespace {

bool is_part_of_product(const Node& node) { return opcode_of(node) == "wgmma"; }

// ptxas gives both ends of a move one register, so a move is no access.
bool is_move(const Node& node) { return opcode_of(node) == "mov"; }

class Fragments {
 public:
  Fragments(Graph& graph, uint32_t& count) : graph_(graph), count_(count) {
    const Dataflow flow(graph);
    for (Node& node : graph.nodes) {
      if (node.action != Action::issue_product) continue;
      auto& form = std::get<FragmentForm>(node.form);
      for (uint32_t& value : form.read) value = number(value);
      for (uint32_t& value : form.written) {
        add_sum(value, flow);
        value = number(value);
      }
    }
  }

  std::optional<FragmentForm> touched_by(const Node& node) const {
    const auto is_constant = [&](Value input) { return graph_.values[input.id].literal.has_value(); };
    if (node.hoisted || is_part_of_product(node)) return std::nullopt;
    // A constant that a loop sets again changes nothing under a wgmma that reads it.
    const bool sets_constant = is_move(node) && std::ranges::all_of(node.inputs, is_constant);
    FragmentForm form{.only_moves = is_move(node)};
    for (const Value input : node.inputs) {
      if (sums_.contains(input.id)) form.read.push_back(numbers_.at(input.id));
    }
    for (const Value output : node.outputs) {
      const auto found = numbers_.find(output.id);
      if (found != numbers_.end() && (!sets_constant || sums_.contains(output.id)))
        form.written.push_back(found->second);
    }
    return form.read.empty() && form.written.empty() ? std::nullopt : std::optional(form);
  }

 private:
  uint32_t number(uint32_t value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, count_);
    count_ += is_new ? 1 : 0;
    return entry->second;
  }

  void add_sum(uint32_t first, const Dataflow& flow) {
    for (std::vector<uint32_t> open{first}; !open.empty();) {
      const uint32_t value = open.back();
      open.pop_back();
      if (!sums_.insert(value).second) continue;
      number(value);
      for (const Node* user : flow.users(value)) {
        if (!is_move(*user)) continue;
        for (const Value copy : user->outputs) open.push_back(copy.id);
      }
    }
  }

  const Graph& graph_;
  uint32_t& count_;
  ValueSet sums_;  // And their copies.
  std::unordered_map<uint32_t, uint32_t> numbers_;
};

}  // namespace

void watch_fragments(Graph& graph, uint32_t& count) {
  if (std::ranges::find(graph.nodes, Action::issue_product, &Node::action) == graph.nodes.end()) return;
  const Fragments fragments(graph, count);
  std::vector<Node> nodes;
  std::vector<uint32_t> new_index;
  for (Node& node : graph.nodes) {
    new_index.push_back(nodes.size());
    if (const auto form = fragments.touched_by(node))
      nodes.push_back(
          {.action = Action::touch_fragments, .form = *form, .guard = node.guard, .statement = node.statement});
    nodes.push_back(std::move(node));
  }
  for (Node& node : nodes) {
    for (uint32_t& target : node.targets) target = new_index[target];
  }
  graph.nodes = std::move(nodes);
}

}  // namespace simtcheck::sim
