#include "sim/exec/collectives.h"

#include <utility>

#include "sim/exec/director.h"
#include "sim/exec/scratch.h"
#include "sim/exec/spin.h"

namespace simtcheck::sim {
namespace {

const uint32_t* masks_of(const Registers& registers, const Step& step) {
  return registers.at<uint32_t>(step.info->slots.back());
}

LaneMask mask_of(const Path& path, int lane) {
  return has_mask(*path.step->info) ? masks_of(path.frame->registers, *path.step)[lane] : kAllLanes;
}

bool can_meet(const Path& one, const Path& other) {
  if (!has_mask(*one.step->info)) return one.step == other.step && one.frame == other.frame;
  return one.step->run == other.step->run && one.step->immediate == other.step->immediate;
}

void run_in_frame(Context& context, Frame& frame, const Step& step, LaneMask lanes) {
  context.frame = &frame;
  context.banks = frame.registers.banks;
  run_collective(context, step, lanes);
}

// Lanes at different instructions trade through a frame of their own, in which they all have the same operands.
void run_apart(Context& context, const Path& leader, LaneMask group) {
  Scratch scratch(*leader.step);
  const uint32_t outputs = leader.step->info->outputs;
  const auto copy_operands = [&](uint32_t begin, uint32_t end, bool into_scratch) {
    for (const Path& path : context.warp->all_paths()) {
      for (uint32_t operand = begin; operand < end && (path.lanes & group) != 0; ++operand) {
        const Register& own = path.step->info->operands[operand];
        const Register& common = scratch.info.operands[operand];
        into_scratch ? copy_lanes(context, *path.frame, own, scratch.frame, common, path.lanes & group)
                     : copy_lanes(context, scratch.frame, common, *path.frame, own, path.lanes & group);
      }
    }
  };
  copy_operands(outputs, scratch.info.operands.size(), true);
  run_in_frame(context, scratch.frame, scratch.step, group);
  copy_operands(0, outputs, false);
}

void run_group(Context& context, const Path& leader, LaneMask group) {
  Warp& warp = *context.warp;
  bool together = true;
  for (const Path& path : warp.all_paths())
    together &= (path.lanes & group) == 0 || (path.step == leader.step && path.frame == leader.frame);
  together ? run_in_frame(context, *leader.frame, *leader.step, group) : run_apart(context, leader, group);
  // A loop that needs lanes outside it cannot be parked alone.
  if ((group & ~warp.probe.lanes) != 0) disarm_probe(context);
  for (uint32_t index = 0, count = warp.path_count; index < count; ++index) {
    Path& path = warp.paths[index];
    if ((path.lanes & group) == 0) continue;
    Path& done = (path.lanes & ~group) == 0 ? path : warp.split_off(path, path.lanes & group);
    done.state = Path::State::ready;
    ++done.step;
  }
}

// The lanes that may run with `lane` now, or none.
LaneMask group_of(Context& context, const Path& path, int lane) {
  const LaneMask mask = mask_of(path, lane);
  const auto met = [&](LaneMask present) {
    context.machine->observers.emit(LanesMet{context, path, lane, mask, present});
    return present;
  };
  if ((mask & lane_bit(lane)) == 0) return met(path.lanes);
  LaneMask present = 0;
  for (const Path& other : context.warp->all_paths()) {
    if (other.state != Path::State::at_collective || !can_meet(path, other)) continue;
    for (const int partner : EachLane{other.lanes & mask})
      present |= mask_of(other, partner) == mask ? lane_bit(partner) : 0;
  }
  return present == (mask & context.warp->live) ? met(present) : 0;
}

bool complete_one(Context& context) {
  for (const Path& path : context.warp->all_paths()) {
    if (path.state != Path::State::at_collective) continue;
    for (LaneMask rest = path.lanes, tried = 0; rest != 0; rest &= rest - 1) {
      const int lane = first_lane(rest);
      if (mask_of(path, lane) == tried && (tried & lane_bit(lane)) != 0) continue;
      tried = mask_of(path, lane);
      if (const LaneMask group = group_of(context, path, lane)) {
        run_group(context, path, group);
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool is_whole(const Context& context, const Step& step, LaneMask active) {
  if (!has_mask(*step.info)) return active == kAllLanes;
  const LaneMask live = context.warp->live;
  const uint32_t* masks = masks_of(context, step);
  if (active == kAllLanes) {
    LaneMask common = kAllLanes;
    for (int lane = 0; lane < kWarpSize; ++lane) common &= masks[lane];
    if (common == kAllLanes) return true;
  }
  for (LaneMask rest = active; rest != 0;) {
    const LaneMask mask = masks[first_lane(rest)];
    const LaneMask group = mask & live;
    if ((group & ~rest) != 0 || (group & rest & -rest) == 0) return false;
    for (const int lane : EachLane{group}) {
      if (masks[lane] != mask) return false;
    }
    rest &= ~group;
  }
  return true;
}

void run_collective(Context& context, const Step& step, LaneMask active) {
  const Observers& observers = context.machine->observers;
  if (context.frame->followed) observers.emit(CollectiveRuns{context, step, active});
  if (context.machine->director != nullptr) [[unlikely]]
    context.machine->director->meet(context, step, active);
  step.run(step, context, active);
  if (context.read_absent_lane != 0) [[unlikely]]
    observers.emit(AbsentLanesRead{context, step, std::exchange(context.read_absent_lane, 0)});
}

void complete_collectives(Context& context) {
  while (complete_one(context)) {
  }
}

LaneMask awaited_lanes(const Warp& warp, const Path& path) {
  LaneMask masks = 0;
  for (const int lane : EachLane{path.lanes}) masks |= mask_of(path, lane);
  return masks & warp.live & ~path.lanes;
}

}  // namespace simtcheck::sim
