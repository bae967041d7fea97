#include "sim/prove/threads.h"

#include <cstring>

#include "sim/order/lane_access.h"

namespace simtcheck::sim::prove {

void ThreadFollower::note_effect(const Threads& threads) {
  if (BlockState* state = threads.lanes != 0 ? BlockState::find(*threads.block) : nullptr)
    state->cycles.note_effect(threads.warp, threads.lanes);
}

// One instruction may hold several groups, each with a mask of its own.
void ThreadFollower::meet(const Context& context, const Step& step, LaneMask lanes) {
  BlockState* state = BlockState::find(*context.block);
  const uint32_t warp = context.warp_index;
  for (LaneMask rest = state != nullptr ? lanes : 0; rest != 0;) {
    const LaneMask mask =
        has_mask(*step.info) ? context.at<const uint32_t>(step.info->slots.back())[first_lane(rest)] : kAllLanes;
    const LaneMask group = (mask & rest) | (rest & -rest);
    rest &= ~group;
    if (group == context.warp->live) {
      state->causes.share_in_warp(warp);
    } else {
      state->causes.add({warp, group, false}, state->causes.gather(warp, group));
    }
    state->cycles.note_meeting(warp, group, false);
  }
}

void ThreadFollower::on(const BarrierCompleted& event) const {
  BlockState* state = BlockState::find(event.block);
  if (state == nullptr) return;
  View all;
  bool joins_last = false;
  for (uint32_t warp = 0; warp < event.waiting.size(); ++warp) {
    if (event.waiting[warp] == 0) continue;
    state->cycles.note_meeting(warp, event.waiting[warp], std::exchange(joins_last, true));
    all.add(state->causes.gather(warp, event.waiting[warp]));
  }
  for (uint32_t warp = 0; warp < event.waiting.size(); ++warp) {
    if (event.waiting[warp] != 0) state->causes.add({warp, event.waiting[warp], true}, all);
  }
}

void ThreadFollower::on(const StepAccess& access) const {
  BlockState* state = BlockState::find(*access.threads.block);
  const Site& site = *access.site;
  if (state == nullptr || state->cycles.is_idle() || site.order != Order::plain || !access.storage.has_several_users())
    return;
  LaneMask changing = 0;
  for (const int lane : EachLane{site.effect == Effect::read ? 0 : access.threads.lanes}) {
    const bool is_same =
        access.values != nullptr && std::memcmp(order::of_lane(access.values, access, lane),
                                                access.storage.data + access.offset(lane), site.size) == 0;
    changing |= is_same ? 0 : lane_bit(lane);
  }
  if (changing != 0) state->cycles.note_effect(access.threads.warp, changing);
  state->cycles.note_touch(access.threads.warp, access.threads.lanes);
}

void ThreadFollower::on(const Fenced& event) const {
  if (BlockState* state = BlockState::find(*event.threads.block))
    state->cycles.note_touch(event.threads.warp, event.threads.lanes);
}

void ThreadFollower::on(const BlockStarted& event) const {
  auto& block = static_cast<Block&>(event.block);
  block.direction.reset();
  for (const auto& storage : block.shared) storage->stores.reset();
}

}  // namespace simtcheck::sim::prove
