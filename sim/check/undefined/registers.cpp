// Follows undefined bits through computations and branches.
#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/check/undefined/sampling.h"
#include "sim/check/undefined/undefined_checker.h"
#include "sim/exec/scratch.h"

namespace simtcheck::sim {
namespace {

// What the inputs of one step bring to it.
struct TaintedInputs {
  LaneMask lanes = 0;
  std::array<Taint, kWarpSize> taints;
  std::vector<TaintedOperand> operands;
};

void gather(TaintedInputs& inputs, const RegisterTaint& entry, LaneMask lanes, uint64_t used) {
  for (const int lane : EachLane{entry.lanes & lanes}) {
    if ((entry.undefined_bits[lane] & used) == 0) continue;
    if ((inputs.lanes & lane_bit(lane)) == 0 || entry.taints[lane].computed) inputs.taints[lane] = entry.taints[lane];
    inputs.lanes |= lane_bit(lane);
  }
}

[[gnu::noinline]] void pass_on_taints(Context& context, const Step& step, LaneMask lanes, LaneMask active) {
  const StepInfo& info = *step.info;
  Frame& frame = *context.frame;
  TaintedInputs inputs;
  for (uint32_t operand = info.outputs; operand < info.operands.size(); ++operand) {
    const RegisterTaint* entry = RegisterTaints::find(frame, info.slots[operand], active);
    if (entry == nullptr) continue;
    gather(inputs, *entry, active, used_bits(info.operands[operand]));
    inputs.operands.push_back({operand, entry});
  }
  TaintedInputs guard;
  if (const RegisterTaint* entry = RegisterTaints::find(frame, step.guard, lanes)) gather(guard, *entry, lanes, 1);

  const bool samples = inputs.lanes != 0 && info.tracking >= Tracking::moves && info.tracking <= Tracking::retests;
  const std::vector<LaneValues> changed =
      samples ? sample(context, step, active, inputs.operands) : std::vector<LaneValues>{};

  for (uint32_t output = 0; output < info.outputs; ++output) {
    const Register& target = info.operands[output];
    RegisterTaints::clear(frame, target.slot, active);
    for (const int lane : EachLane{samples ? active : inputs.lanes}) {
      if (samples && changed[output][lane] == 0) continue;
      // What a lane got from another has that one's history.
      Taint taint = inputs.taints[(inputs.lanes & lane_bit(lane)) != 0 ? lane : first_lane(inputs.lanes)];
      taint.computed |= info.tracking != Tracking::moves;
      RegisterTaints::set(frame, target.slot, lane, samples ? changed[output][lane] : used_bits(target), taint);
    }
    for (const int lane : EachLane{guard.lanes}) {
      guard.taints[lane].computed = 1;
      RegisterTaints::set(frame, target.slot, lane, used_bits(target), guard.taints[lane]);
    }
  }
}

}  // namespace

void UndefinedChecker::compute(Context& context, const Step& step, LaneMask lanes, LaneMask active) {
  Frame& frame = *context.frame;
  const StepInfo& info = *step.info;
  bool tainted = step.guarded && RegisterTaints::find(frame, step.guard, lanes) != nullptr;
  for (uint32_t operand = info.outputs; operand < info.slots.size(); ++operand)
    tainted |= RegisterTaints::find(frame, info.slots[operand], active) != nullptr;
  if (tainted) return pass_on_taints(context, step, lanes, active);
  for (uint32_t output = 0; output < info.outputs; ++output) RegisterTaints::clear(frame, info.slots[output], active);
}

void UndefinedChecker::on(const StepReached& event) {
  const auto& [context, step, lanes, active] = event;
  if (!context.frame->followed) return;
  if (!RegisterTaints::detours(*context.frame).empty()) end_detours(*context.frame, step, lanes);
  if (step.flow <= Flow::guarded) return compute(context, step, lanes, active);
  if (step.flow == Flow::branch && takes_detour(context, step, lanes)) return;
  const StepInfo& info = *step.info;
  require_defined(context, step, step.guard, lanes, "decides a branch");
  if (info.tracking == Tracking::own) return check_address(context, step, active);
  if (step.flow == Flow::collective) {
    if (has_mask(info)) require_defined(context, step, info.slots.back(), active, "decides a mask");
    return;
  }
  for (uint32_t operand = 0; operand < info.slots.size(); ++operand) {
    operand < info.outputs
        ? RegisterTaints::clear(*context.frame, info.slots[operand], active)
        : require_defined(context, step, info.slots[operand], active, "decides what an instruction does");
  }
}

bool UndefinedChecker::takes_detour(Context& context, const Step& branch, LaneMask lanes) {
  constexpr uint32_t kMostPasses = 4096;  // A loop whose count is garbage may take hours.
  const RegisterTaint* guard = RegisterTaints::find(*context.frame, branch.guard, lanes);
  const Detour* detour = guard != nullptr ? detours_.from(branch) : nullptr;
  if (detour == nullptr) return false;
  lanes &= guard->lanes;
  std::vector<OpenDetour>& all = RegisterTaints::detours(*context.frame);
  auto open = std::ranges::find(all, detour, &OpenDetour::detour);
  if (open == all.end()) open = all.insert(open, {detour, 0, guard->taints[first_lane(lanes)]});
  open->lanes |= lanes;
  open->taint.computed = 1;
  return ++open->passes < kMostPasses;
}

void UndefinedChecker::end_detours(Frame& frame, const Step& step, LaneMask lanes) {
  std::vector<OpenDetour>& all = RegisterTaints::detours(frame);
  for (OpenDetour& open : all) {
    if (open.detour->join != &step) continue;
    for (const Register& written : open.detour->written) {
      for (const int lane : EachLane{open.lanes & lanes})
        RegisterTaints::set(frame, written.slot, lane, used_bits(written), open.taint);
    }
    open.lanes &= ~lanes;
  }
  std::erase_if(all, [](const OpenDetour& open) { return open.lanes == 0; });
  RegisterTaints::update_following(frame);
}

// A load that stays within a table or its thread's own memory only gives an undefined value.
void UndefinedChecker::check_address(Context& context, const Step& step, LaneMask active) {
  constexpr uint64_t kLargestTable = 1 << 16;
  const StepInfo& info = *step.info;
  const Slot address = info.slots[info.outputs];
  const RegisterTaint* entry = RegisterTaints::find(*context.frame, address, active);
  if (entry == nullptr) return;
  const LaneMask lanes = entry->lanes & active;
  LaneMask excused = 0;
  for (const int lane : EachLane{info.action == Action::update ? 0 : lanes}) {
    const bool is_near =
        window_of(std::get<MemoryForm>(info.form).space) != 0 || entry->undefined_bits[lane] < kLargestTable;
    if ((is_near && info.action == Action::load) || RegisterTaints::detour_of(*context.frame, lane) != nullptr)
      excused |= lane_bit(lane);
  }
  if (excused != lanes) return require_defined(context, step, address, lanes & ~excused, "decides an address");
  if (info.action != Action::load) return;
  astray_ = lanes;
  astray_taint_ = entry->taints[first_lane(lanes)];
  astray_taint_.computed = 1;
}

void UndefinedChecker::on(const RegisterCopied& copy) {
  RegisterTaints::clear(copy.to, copy.target, copy.lanes);
  const RegisterTaint* entry = RegisterTaints::find(copy.from, copy.source, copy.lanes);
  for (const int lane : EachLane{entry != nullptr ? entry->lanes & copy.lanes : 0})
    RegisterTaints::set(copy.to, copy.target, lane, entry->undefined_bits[lane], entry->taints[lane]);
}

void UndefinedChecker::on(const AbsentLanesRead& event) {
  Context& context = event.context;
  if (!context.block->launch->checked) return;
  for (const int lane : EachLane{event.lanes}) {
    Taint taint = fresh_taint(context, *event.step.info->site, lane, nullptr);
    taint.computed = 1;  // It is no copy of anything, so it matters as soon as the host sees it.
    set_undefined(context, event.step.slot[0], lane, {low_bytes(4), taint});
  }
}

// The register counts as defined from then on, so that one cause makes one report.
void UndefinedChecker::require_defined(Context& context, const Step& step, Slot slot, LaneMask lanes,
                                       std::string_view outcome) {
  const RegisterTaint* entry = RegisterTaints::find(*context.frame, slot, lanes);
  if (entry == nullptr) return;
  const int lane = first_lane(entry->lanes & lanes);
  report_use(context, step, lane, entry->taints[lane], outcome);
  RegisterTaints::clear(*context.frame, slot, lanes);
}

Undefined undefined_in_register(const Context& context, Slot slot, int lane) {
  const RegisterTaint* entry = RegisterTaints::find(*context.frame, slot, lane_bit(lane));
  return entry == nullptr ? Undefined{} : Undefined{entry->undefined_bits[lane], entry->taints[lane]};
}

void set_undefined(Context& context, Slot slot, int lane, const Undefined& undefined) {
  if (undefined.bits == 0) return;
  context.must_reselect |= !context.frame->followed;  // The interpreter's careful loop takes over.
  RegisterTaints::set(*context.frame, slot, lane, undefined.bits, undefined.taint);
}

}  // namespace simtcheck::sim
