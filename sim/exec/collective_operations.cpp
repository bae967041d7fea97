// What the warp collectives compute, once their lanes are together.
#include <algorithm>
#include <limits>

#include "sim/exec/handlers.h"
#include "sim/exec/machine.h"
#include "sim/isa/lanewise.h"

namespace simtcheck::sim {
namespace {

// Calls `visit(lanes)` for each group that shares a mask. A lane that its own mask leaves out is a group by itself.
template <class Visit>
void each_group(const uint32_t* masks, LaneMask active, Visit visit) {
  for (LaneMask rest = active; rest != 0;) {
    const LaneMask group = (masks[first_lane(rest)] & rest) | (rest & -rest);
    visit(group);
    rest &= ~group;
  }
}

void fill(uint32_t* row, LaneMask lanes, uint32_t value) {
  uint32_t values[kWarpSize];
  std::fill_n(values, kWarpSize, value);
  isa::write_row(row, values, lanes);
}

// PTX ISA, "shfl.sync": `c` packs the segment mask and the clamp.
template <ShuffleMode kMode>
void shuffle(const Instruction& instruction, Registers& registers, LaneMask active) {
  const auto* values = registers.at<const uint32_t>(instruction.slot[2]);
  const auto* b = registers.at<const int32_t>(instruction.slot[3]);
  const auto* c = registers.at<const int32_t>(instruction.slot[4]);
  const auto* masks = registers.at<const uint32_t>(instruction.slot[5]);
  int32_t source[kWarpSize];
  LaneMask in_range = 0;
  LaneMask absent = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const int32_t operand = b[lane] & 31;
    const int32_t segment = (c[lane] >> 8) & 31;
    const int32_t limit = (lane & segment) | (c[lane] & 31 & ~segment);
    const int32_t from = kMode == ShuffleMode::up          ? lane - operand
                         : kMode == ShuffleMode::down      ? lane + operand
                         : kMode == ShuffleMode::butterfly ? lane ^ operand
                                                           : (lane & segment) | (operand & ~segment);
    const int32_t valid = (kMode == ShuffleMode::up ? from >= limit : from <= limit) ? -1 : 0;
    source[lane] = (from & valid) | (lane & ~valid);
    in_range |= valid & isa::kLaneBit<uint32_t>[lane];
    absent |= ((~(masks[lane] & active) >> source[lane]) & 1) * isa::kLaneBit<uint32_t>[lane];
  }
  uint32_t results[kWarpSize];
  for (int lane = 0; lane < kWarpSize; ++lane) results[lane] = values[source[lane]];
  constexpr uint32_t kFromAbsentLane = 0xDEAD'1A9E;
  for (const int lane : EachLane{absent & active}) results[lane] = kFromAbsentLane;
  isa::write_row(registers.at<uint32_t>(instruction.slot[0]), results, active);
  isa::write_predicate(registers, instruction.slot[1], in_range, active);
  context_of(registers).read_absent_lane = absent & active;
}

template <class T>
void match(const Instruction& instruction, Registers& registers, LaneMask active) {
  const T* values = registers.at<T>(instruction.slot[2]);
  uint32_t results[kWarpSize] = {};
  LaneMask unanimous = 0;
  each_group(registers.at<uint32_t>(instruction.slot[3]), active, [&](LaneMask group) {
    for (LaneMask rest = group; rest != 0;) {
      const T value = values[first_lane(rest)];
      LaneMask equal = 0;
      for (int lane = 0; lane < kWarpSize; ++lane) equal |= values[lane] == value ? isa::kLaneBit<uint32_t>[lane] : 0;
      equal &= group;
      if (equal == group) unanimous |= group;
      for (const int lane : EachLane{equal}) results[lane] = instruction.immediate == 0 || equal == group ? equal : 0;
      rest &= ~equal;
    }
  });
  isa::write_row(registers.at<uint32_t>(instruction.slot[0]), results, active);
  isa::write_predicate(registers, instruction.slot[1], unanimous, active);
}

template <class T>
T combine(Reduction reduction, T a, T b) {
  switch (reduction) {
    case Reduction::add:
      return static_cast<T>(static_cast<uint32_t>(a) + static_cast<uint32_t>(b));
    case Reduction::min:
      return std::min(a, b);
    case Reduction::max:
      return std::max(a, b);
    case Reduction::bit_and:
      return a & b;
    case Reduction::bit_or:
      return a | b;
    default:
      return a ^ b;
  }
}

template <class T>
void redux(const Instruction& instruction, Registers& registers, LaneMask active) {
  const T* values = registers.at<T>(instruction.slot[1]);
  each_group(registers.at<uint32_t>(instruction.slot[2]), active, [&](LaneMask group) {
    T total = values[first_lane(group)];
    for (const int lane : EachLane{group & (group - 1)})
      total = combine(static_cast<Reduction>(instruction.immediate), total, values[lane]);
    fill(registers.at<uint32_t>(instruction.slot[0]), group, total);
  });
}

}  // namespace

Handler shuffle_handler(ShuffleMode mode) {
  switch (mode) {
    case ShuffleMode::up:
      return vectorised<shuffle<ShuffleMode::up>>();
    case ShuffleMode::down:
      return vectorised<shuffle<ShuffleMode::down>>();
    case ShuffleMode::butterfly:
      return vectorised<shuffle<ShuffleMode::butterfly>>();
    default:
      return vectorised<shuffle<ShuffleMode::index>>();
  }
}

Handler match_handler(bool wide) { return wide ? match<uint64_t> : match<uint32_t>; }
Handler redux_handler(bool is_signed) { return is_signed ? redux<int32_t> : redux<uint32_t>; }

void vote(const Instruction& instruction, Registers& registers, LaneMask active) {
  const LaneMask votes = *registers.at<LaneMask>(instruction.slot[1]);
  const auto mode = static_cast<VoteMode>(instruction.immediate);
  each_group(registers.at<uint32_t>(instruction.slot[2]), active, [&](LaneMask group) {
    const LaneMask ayes = votes & group;
    if (mode == VoteMode::ballot) return fill(registers.at<uint32_t>(instruction.slot[0]), group, ayes);
    const bool result = mode == VoteMode::any ? ayes != 0 : ayes == group || (mode == VoteMode::uniform && ayes == 0);
    isa::write_predicate(registers, instruction.slot[0], result ? kAllLanes : 0, group);
  });
}

void elect(const Instruction& instruction, Registers& registers, LaneMask active) {
  each_group(registers.at<uint32_t>(instruction.slot[2]), active, [&](LaneMask group) {
    fill(registers.at<uint32_t>(instruction.slot[0]), group, first_lane(group));
    isa::write_predicate(registers, instruction.slot[1], group & -group, group);
  });
}

void warp_sync(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  if (!context.machine->observers.heard<WarpSynced>()) return;
  each_group(registers.at<uint32_t>(instruction.slot[0]), active,
             [&](LaneMask group) { context.machine->observers.emit(WarpSynced{context.threads(group)}); });
}

void active_mask(const Instruction& instruction, Registers& registers, LaneMask active) {
  const Context& context = context_of(registers);
  if (context.block->threads != context.warp_index * kWarpSize + 1)
    note_undetermined(context, step_of(instruction), 0, "a kernel asks which lanes happen to run together");
  fill(registers.at<uint32_t>(instruction.slot[0]), active, active);
}

}  // namespace simtcheck::sim
