// Follows undefined bits through computations. Instructions know nothing of this: one that only moves or selects bits
// is run again with its undefined input bits cleared, set and flipped, and the output bits that change are the
// undefined ones.
#include <cstring>
#include <utility>

#include "sim/check/undefined/undefined_checker.h"
#include "sim/exec/scratch.h"

namespace simtcheck::sim {
namespace {

using LaneValues = std::array<uint64_t, kWarpSize>;

uint64_t used_bits(const Register& operand) { return operand.width == Width::predicate ? 1 : low_bytes(operand.bytes); }

// What the inputs of one step bring to it.
struct TaintedInputs {
  LaneMask lanes = 0;
  std::array<Taint, kWarpSize> taints;
  std::vector<std::pair<uint32_t, const RegisterTaint*>> operands;
};

void gather(TaintedInputs& inputs, const RegisterTaint& entry, LaneMask lanes, uint64_t used) {
  for (const int lane : EachLane{entry.lanes & lanes}) {
    if ((entry.undefined_bits[lane] & used) == 0) continue;
    if ((inputs.lanes & lane_bit(lane)) == 0 || entry.taints[lane].computed) inputs.taints[lane] = entry.taints[lane];
    inputs.lanes |= lane_bit(lane);
  }
}

// For each output, the bits that change when the undefined ones do.
std::vector<LaneValues> sample(Context& context, const Step& step, LaneMask active, const TaintedInputs& inputs) {
  const StepInfo& info = *step.info;
  Scratch scratch(step);
  Context trial = context;
  trial.banks = scratch.frame.registers.banks;
  const auto restore = [&](uint32_t operand) {
    std::memcpy(trial.at<std::byte>(scratch.info.slots[operand]), context.at<std::byte>(info.slots[operand]),
                row_size(info.operands[operand].width));
  };
  for (uint32_t operand = info.outputs; operand < info.operands.size(); ++operand) restore(operand);

  std::vector<LaneValues> actual(info.outputs);
  std::vector<LaneValues> changed(info.outputs, LaneValues{});
  // Each trial sets the undefined bits to `pattern`, flipped where `flip` says that the actual bit is set.
  const auto run = [&](uint64_t pattern, uint64_t flip, std::optional<uint32_t> only, bool is_actual) {
    for (const auto& [operand, entry] : inputs.operands) {
      restore(operand);
      if (only.value_or(operand) != operand) continue;
      for (const int lane : EachLane{entry->lanes & active}) {
        const uint64_t value = read_lane(context, info.operands[operand], lane);
        const uint64_t bits = entry->undefined_bits[lane];
        write_lane(trial, scratch.info.operands[operand], lane, (value & ~bits) | ((pattern ^ (value & flip)) & bits));
      }
    }
    scratch.step.run(scratch.step, trial, active);
    for (uint32_t output = 0; output < info.outputs; ++output) {
      for (const int lane : EachLane{active}) {
        const uint64_t value = read_lane(trial, scratch.info.operands[output], lane);
        is_actual ? actual[output][lane] = value : changed[output][lane] |= value ^ actual[output][lane];
      }
    }
  };
  constexpr uint64_t kOnes = ~uint64_t{0};
  run(0, kOnes, std::nullopt, true);
  run(0, 0, std::nullopt, false);
  run(kOnes, 0, std::nullopt, false);
  constexpr size_t kMostToTrySingly = 4;
  if (inputs.operands.size() > 1 && inputs.operands.size() <= kMostToTrySingly) {
    for (const auto& input : inputs.operands) run(kOnes, kOnes, input.first, false);
  }
  return changed;
}

[[gnu::noinline]] void pass_on_taints(Context& context, const Step& step, LaneMask lanes, LaneMask active) {
  const StepInfo& info = *step.info;
  Frame& frame = *context.frame;
  TaintedInputs inputs;
  for (uint32_t operand = info.outputs; operand < info.operands.size(); ++operand) {
    const RegisterTaint* entry = RegisterTaints::find(frame, info.slots[operand], active);
    if (entry == nullptr) continue;
    gather(inputs, *entry, active, used_bits(info.operands[operand]));
    inputs.operands.emplace_back(operand, entry);
  }
  TaintedInputs guard;
  if (const RegisterTaint* entry = RegisterTaints::find(frame, step.guard, lanes)) gather(guard, *entry, lanes, 1);

  const bool samples = inputs.lanes != 0 && (info.tracking == Tracking::moves || info.tracking == Tracking::sampled);
  const std::vector<LaneValues> changed = samples ? sample(context, step, active, inputs) : std::vector<LaneValues>{};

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
  if (step.flow <= Flow::guarded) return compute(context, step, lanes, active);
  const StepInfo& info = *step.info;
  require_defined(context, step, step.guard, lanes, "decides a branch");
  if (info.tracking == Tracking::own)
    return require_defined(context, step, info.slots[info.outputs], active, "decides an address");
  if (step.flow == Flow::collective) {
    if (std::get<CollectiveForm>(info.form).has_mask)
      require_defined(context, step, info.slots.back(), active, "decides a mask");
    return;
  }
  for (uint32_t operand = 0; operand < info.slots.size(); ++operand) {
    operand < info.outputs
        ? RegisterTaints::clear(*context.frame, info.slots[operand], active)
        : require_defined(context, step, info.slots[operand], active, "decides what an instruction does");
  }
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
