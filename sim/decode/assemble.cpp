#include <algorithm>
#include <array>
#include <boost/range/adaptor/reversed.hpp>
#include <numeric>
#include <queue>
#include <set>
#include <utility>

#include "sim/decode/liveness.h"
#include "sim/decode/passes.h"
#include "sim/memory/address_map.h"

namespace simtcheck::sim {
namespace {

class Assembler {
 public:
  Assembler(Graph& graph, Routine& routine, const DecodeSettings& settings)
      : graph_(graph),
        routine_(routine),
        settings_(settings),
        blocks_(find_blocks(graph.nodes)),
        liveness_(find_liveness(graph, blocks_, settings.directed)),
        slots_(graph.values.size()) {}

  void run() {
    always_ = new_slot(kLaunchBank, Width::predicate);
    assign_slots();
    write_literals();
    for (Node& node : graph_.hoisted) routine_.hoisted[node.depends_on].push_back(make_step(node, 0));
    routine_.steps.reserve(graph_.nodes.size());
    for (const BasicBlock& block : blocks_) {
      for (uint32_t index = block.begin; index < block.end; ++index) {
        routine_.steps.push_back(make_step(graph_.nodes[index], index));
        routine_.infos.back().starts_block = index == block.begin;
      }
    }
    if (settings_.directed) describe_stops();
    for (const uint32_t value : liveness_.at_entry) {
      if (graph_.stack_base && value == graph_.stack_base->id) {
        routine_.stack_base = slots_[value];
      } else {
        routine_.unset.push_back(register_of({value}));
      }
    }
  }

 private:
  // Predicates are packed into rows of their own, which keeps every other row aligned.
  Slot new_slot(Bank bank, Width width) {
    uint32_t& size = routine_.bank_size[bank];
    if (width != Width::predicate) return Slot{std::exchange(size, size + row_size(width)) + bank};
    uint32_t& next = next_predicate_[bank];
    if (next % 64 == 0) next = std::exchange(size, size + 64);
    return Slot{std::exchange(next, next + row_size(width)) + bank};
  }

  // A linear scan. Widths never share a slot: lanes that have parted would each see their own columns overwritten.
  void assign_slots() {
    std::vector<uint32_t> order;
    for (uint32_t value = 0; value < graph_.values.size(); ++value) {
      const ValueInfo& info = graph_.values[value];
      if (info.bank != kFrameBank) {
        slots_[value] = new_slot(info.bank, info.width);
      } else if (liveness_.intervals[value].first <= liveness_.intervals[value].last) {
        order.push_back(value);
      }
    }
    std::ranges::stable_sort(order, {}, [&](uint32_t value) { return liveness_.intervals[value].first; });
    using Busy = std::pair<uint32_t, uint32_t>;  // The last node, and the value.
    std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy;
    std::array<std::vector<Slot>, 3> free;
    const auto free_like = [&](uint32_t value) -> auto& { return free[static_cast<int>(graph_.values[value].width)]; };
    for (const uint32_t value : order) {
      for (; !busy.empty() && busy.top().first < liveness_.intervals[value].first; busy.pop()) {
        free_like(busy.top().second).push_back(slots_[busy.top().second]);
      }
      std::vector<Slot>& spare = free_like(value);
      if (spare.empty()) spare.push_back(new_slot(kFrameBank, graph_.values[value].width));
      slots_[value] = spare.back();
      spare.pop_back();
      busy.emplace(liveness_.intervals[value].last, value);
    }
  }

  void write_literals() {
    routine_.literals = Buffer(routine_.bank_size[kLaunchBank]);
    Registers registers{{reinterpret_cast<std::uintptr_t>(routine_.literals.data()) - kLaunchBank}};
    *registers.at<LaneMask>(always_) = kAllLanes;
    for (uint32_t value = 0; value < graph_.values.size(); ++value) {
      const ValueInfo& info = graph_.values[value];
      if (!info.literal) continue;
      if (info.width == Width::predicate) *registers.at<LaneMask>(slots_[value]) = *info.literal != 0 ? kAllLanes : 0;
      if (info.width == Width::word) std::fill_n(registers.at<uint32_t>(slots_[value]), kWarpSize, *info.literal);
      if (info.width == Width::wide) std::fill_n(registers.at<uint64_t>(slots_[value]), kWarpSize, *info.literal);
    }
  }

  StepInfo& info_of(uint32_t index) { return routine_.infos[graph_.hoisted.size() + index]; }

  void describe_stops() {
    uint32_t loop_begin = ~uint32_t{0};
    for (const BasicBlock& block : boost::adaptors::reverse(blocks_)) {
      std::set<uint32_t> live;
      for (const uint32_t next : block.successors)
        live.insert(liveness_.at_blocks[next].begin(), liveness_.at_blocks[next].end());
      for (uint32_t index = block.end; index-- > block.begin;) {
        const Node& node = graph_.nodes[index];
        step_back(node, live);
        if (node.flow == Flow::latch) loop_begin = std::min(loop_begin, node.targets.front());
        info_of(index).in_loop = index >= loop_begin;
        const bool is_strong = node.site != nullptr && node.site->order != Order::plain;
        if (!is_strong && node.flow != Flow::collective && node.flow != Flow::barrier && node.flow != Flow::call)
          continue;
        for (const uint32_t value : live) info_of(index).live.push_back(register_of({value}));
      }
    }
  }

  void step_back(const Node& node, std::set<uint32_t>& live) const {
    const auto read = [&](Value value) {
      if (graph_.values[value.id].bank == kFrameBank) live.insert(value.id);
    };
    for (const Value output : node.outputs) {
      if (!node.guard || graph_.values[output.id].temporary) live.erase(output.id);
    }
    std::ranges::for_each(node.inputs, read);
    if (node.guard) read(node.guard->predicate);
  }

  Register register_of(Value value) const { return {slots_[value.id], graph_.values[value.id].width, value.bytes}; }

  Step make_step(Node& node, uint32_t index) {
    StepInfo& info = routine_.infos.emplace_back(StepInfo{.action = node.action,
                                                          .form = std::move(node.form),
                                                          .site = node.site,
                                                          .outputs = static_cast<uint32_t>(node.outputs.size()),
                                                          .tracking = node.tracking,
                                                          .starts_statement = node.starts_statement,
                                                          .routine = &routine_,
                                                          .statement = node.statement});
    info.operands.reserve(node.outputs.size() + node.inputs.size());
    for (const Value value : node.outputs) info.operands.push_back(register_of(value));
    for (const Value value : node.inputs) info.operands.push_back(register_of(value));

    Step step;
    step.run = node.run;
    step.immediate = node.immediate;
    step.info = &info;
    step.flow = node.flow == Flow::compute && node.guard ? Flow::guarded : node.flow;
    step.is_plain_access =
        (node.action == Action::load || node.action == Action::store) && node.site->order == Order::plain;
    step.guarded = node.guard.has_value();
    step.guard = node.guard ? slots_[node.guard->predicate.id] : always_;
    step.invert = node.guard && node.guard->negated ? -1 : 0;
    for (size_t operand = 0; operand < info.operands.size(); ++operand) {
      if (operand < step.slot.size()) step.slot[operand] = info.operands[operand].slot;
      info.slots.push_back(info.operands[operand].slot);
    }
    step.all_slots = info.slots.data();
    if (node.flow == Flow::indexed_branch) {
      info.form = JumpTable{node.targets};
    } else if (!node.targets.empty()) {
      step.immediate = uint64_t{node.targets.front()} - index;
    }
    if (auto* loop = std::get_if<LoopForm>(&info.form)) {
      step.polls = loop->polls;
      for (const uint32_t value : liveness_.at_latches[index]) loop->live.push_back(register_of({value}));
    }
    if (info.action != Action::none) step.run = settings_.bind(step);
    return step;
  }

  Graph& graph_;
  Routine& routine_;
  const DecodeSettings& settings_;
  std::vector<BasicBlock> blocks_;
  Liveness liveness_;
  std::vector<Slot> slots_;
  std::array<uint32_t, 4> next_predicate_{};
  Slot always_{};
};

}  // namespace

void assemble(Graph& graph, Routine& routine, const DecodeSettings& settings) {
  Assembler(graph, routine, settings).run();
}

}  // namespace simtcheck::sim
