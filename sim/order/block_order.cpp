#include "sim/order/block_order.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "sim/base/refused.h"

namespace simtcheck::sim::order {
namespace {

BlockId number_block(const Operation& launch, uint64_t index) {
  if (index >= launch.end_block - launch.first_block) {
    throw Refused("the race checker follows at most 2^32 - 2 blocks in one run; use a smaller grid or --checks none");
  }
  return launch.first_block + static_cast<BlockId>(index);
}

uint64_t pattern_key(uint64_t address, uint32_t warp, int lane) {
  return (address * kMaxWarps + warp) * kWarpSize + lane;
}

}  // namespace

BlockOrder::BlockOrder(const Timeline& timeline, Operation& launch, const BlockIdentity& identity)
    : timeline_(timeline), launch_(launch), id_(number_block(launch, identity.index)) {
  for (ThreadViews& views : views_) views.set_block(id_);
  std::fill_n(live_.begin(), identity.threads / kWarpSize, kAllLanes);
  if (const int rest = static_cast<int>(identity.threads % kWarpSize)) {
    live_[identity.threads / kWarpSize] = lane_bit(rest) - 1;
  }
  views_[known].add_to_block(launch.inherited);
}

void BlockOrder::finish() {
  if (!launch_.overlaps) return;
  views_[known].share_in_block();
  const View& all = views_[known].of_block();
  const auto first = all.first_from(0);
  if (first && (*first < launch_.first_block || all.first_from(launch_.end_block))) launch_.learned.add(all);
}

Epoch BlockOrder::tick() {
  if (!std::exchange(epoch_used_, false)) return epoch_;
  if (epoch_ == std::numeric_limits<Epoch>::max()) {
    throw Refused("the race checker follows at most 2^32 - 1 synchronisations in one block; use --checks none");
  }
  return ++epoch_;
}

// ---- Queries ----

LaneMask BlockOrder::covered_by(const View& view, const Stamp& stamp) const {
  if (!view) return 0;
  const bool foreign = !launch_.owns(stamp.block) && stamp.block >= launch_.horizon;
  if (foreign && timeline_.implies(view, timeline_.launch_of(stamp.block))) return stamp.lanes;
  return view.covers(stamp);
}

LaneMask BlockOrder::before_block(const Stamp& stamp) const {
  if (stamp.block == id_ ? !stamp.is_copy() && stamp.epoch < floor_ : timeline_.precedes(stamp.block, launch_)) {
    return stamp.lanes;
  }
  return covered_by(views_[known].of_block(), stamp);
}

LaneMask BlockOrder::before_warp(uint32_t warp, const Stamp& stamp) const {
  if (stamp.block == id_ && stamp.agent == warp && stamp.epoch < warp_floor_[warp]) return stamp.lanes;
  return covered_by(views_[known].of_warp(warp), stamp);
}

LaneMask BlockOrder::before_lane(uint32_t warp, int lane, const Stamp& stamp) const {
  const LaneMask itself = stamp.block == id_ && stamp.agent == warp ? stamp.lanes & lane_bit(lane) : 0;
  const ThreadViews& views = views_[known];
  if (!views.has_layers(warp)) return itself;
  return itself | views.privately_covers(warp, lane, stamp) | covered_by(views.of_lane(warp, lane), stamp);
}

LaneMask BlockOrder::lanes_after(uint32_t warp, LaneMask lanes, const Stamp& stamp) const {
  if (before_block(stamp) != 0 || before_warp(warp, stamp) != 0) return lanes;
  LaneMask after = 0;
  for (int lane : EachLane{lanes}) after |= before_lane(warp, lane, stamp) != 0 ? lane_bit(lane) : 0;
  return after;
}

bool BlockOrder::some_lane_after(uint32_t warp, const Stamp& stamp) const {
  if (stamp.block == id_ && stamp.agent == warp) return true;
  const LaneMask common = stamp.block == kNoBlock ? views_[known].of_block().covers(stamp) : before_block(stamp);
  if (common != 0 || before_warp(warp, stamp) != 0) return true;
  const View* last = nullptr;
  for (int lane : EachLane{views_[known].lanes_with_views(warp)}) {
    const View& view = views_[known].of_lane(warp, lane);
    if ((last == nullptr || view != *last) && covered_by(view, stamp) != 0) return true;
    last = &view;
  }
  return false;
}

bool BlockOrder::follows(uint32_t warp, int lane, const Operation& operation) const {
  const ThreadViews& views = views_[known];
  return launch_.follows(operation) || timeline_.implies(views.of_block(), operation) ||
         timeline_.implies(views.of_warp(warp), operation) || timeline_.implies(views.of_lane(warp, lane), operation);
}

// ---- Barriers ----

View BlockOrder::own_past(uint32_t warp, LaneMask lanes) {
  return {id_, floor_, {{warp, kAllLanes, warp_floor_[warp]}, {warp, lanes, tick()}}};
}

void BlockOrder::pack(const Group& group, Baggage& baggage) {
  for (int kind = 0; kind < kKinds; ++kind) baggage[kind].add(views_[kind].gather(group.warp, group.lanes));
  baggage[known].add(own_past(group.warp, group.lanes));
}

void BlockOrder::unpack(const Group& group, const Baggage& baggage) {
  for (int kind = 0; kind < kKinds; ++kind) {
    views_[kind].add({group.warp, group.lanes, group.whole || kind == heard}, baggage[kind]);
  }
}

void BlockOrder::sync_warp(const Group& group) {
  if (group.whole) {
    warp_floor_[group.warp] = tick();
    for (ThreadViews& views : views_) views.share_in_warp(group.warp);
    return;
  }
  Baggage baggage;
  pack(group, baggage);
  unpack(group, baggage);
}

void BlockOrder::arrive(const Group& group, uint32_t barrier) { pack(group, barriers_[barrier]); }

void BlockOrder::complete(uint32_t barrier, std::span<const LaneMask> waiting, bool whole_block) {
  if (whole_block) {
    floor_ = tick();
    barriers_.erase(barrier);
    // Whatever these hold, a thread of this block knew, so now all do.
    views_[pending_block].clear();
    views_[fenced_block].clear();
    for (ThreadViews& views : views_) views.share_in_block();
    return;
  }
  Baggage baggage = std::exchange(barriers_[barrier], {});
  for (uint32_t warp = 0; warp < waiting.size(); ++warp) {
    if (waiting[warp] != 0) pack(group(warp, waiting[warp]), baggage);
  }
  for (uint32_t warp = 0; warp < waiting.size(); ++warp) {
    if (waiting[warp] != 0) unpack(group(warp, waiting[warp]), baggage);
  }
}

void BlockOrder::init_mbarrier(uint64_t address) {
  Mbarrier& mbarrier = mbarriers_[address];
  mbarrier = {.agents = mbarrier.agents};
}

void BlockOrder::arrive_at_mbarrier(const Group& group, uint64_t address) { pack(group, mbarriers_[address].arrived); }

void BlockOrder::complete_mbarrier(uint64_t address) {
  Mbarrier& mbarrier = mbarriers_[address];
  for (int warp : EachLane{std::exchange(mbarrier.warps_copying, 0)}) {
    mbarrier.arrived[known].add(View(id_, 0, {{static_cast<uint32_t>(mbarrier.agents + warp), kAllLanes, tick()}}));
  }
  mbarrier.completed = mbarrier.arrived;
  mbarrier.waited = {};
}

void BlockOrder::wait_for_mbarrier(const Group& group, uint64_t address) {
  // Lanes may come one by one. The last puts the views in the warp's layer, where checks find them sooner.
  Mbarrier& mbarrier = mbarriers_[address];
  const LaneMask waited = mbarrier.waited[group.warp] |= group.lanes;
  unpack({group.warp, group.lanes, this->group(group.warp, waited).whole}, mbarrier.completed);
}

// ---- Async copies ----

Agent BlockOrder::mbarrier_agent(uint64_t address, uint32_t warp) {
  Mbarrier& mbarrier = mbarriers_[address];
  if (mbarrier.agents == 0) {
    if (next_agents_ > std::numeric_limits<Agent>::max()) {
      throw Refused("the race checker follows bulk copies on at most 2,045 mbarriers in one block; use --checks none");
    }
    mbarrier.agents = std::exchange(next_agents_, next_agents_ + kMaxWarps);
  }
  mbarrier.warps_copying |= uint32_t{1} << warp;
  return mbarrier.agents + warp;
}

void BlockOrder::commit_copies(Agent agent, LaneMask lanes) { copy_groups_[agent].push_back({agent, lanes, tick()}); }

void BlockOrder::wait_for_copies(Agent agent, LaneMask lanes, uint32_t groups_left) {
  std::vector<Mark>& groups = copy_groups_[agent];
  std::array<uint32_t, kWarpSize> newer{};
  for (auto group = groups.rbegin(); group != groups.rend(); ++group) {
    LaneMask over = 0;
    for (int lane : EachLane{group->lanes & lanes}) over |= newer[lane]++ >= groups_left ? lane_bit(lane) : 0;
    if (over != 0) views_[known].add_private({agent, over, group->before});
    group->lanes &= ~over;
  }
  std::erase_if(groups, [](const Mark& group) { return group.lanes == 0; });
}

void BlockOrder::end_copies_with_phase(const Group& group, uint64_t mbarrier) {
  mbarriers_[mbarrier].arrived[known].add(View(id_, 0, {{kCopyAgents + group.warp, group.lanes, tick()}}));
}

// ---- Release and acquire ----

void BlockOrder::fence(const Group& group, const Site& site) {
  last_fence = &site;
  const bool wide = site.scope == Scope::device;
  const auto copy = [&](Kind from, Kind to) {
    views_[to].add(group, views_[from].of_block());
    views_[to].add_from(views_[from], group);
  };
  if (acquires(site.order)) {
    copy(pending_block, known);
    if (wide) copy(pending_device, known);
  }
  if (!releases(site.order)) return;
  const Kind fenced = wide ? fenced_device : fenced_block;
  if (wide) {
    copy(known, fenced);
  } else {
    views_[fenced].add_from(views_[known], group);
  }
  views_[fenced].add(group, View(id_, floor_, {{group.warp, kAllLanes, warp_floor_[group.warp]}}));
  views_[fenced].add_private({group.warp, group.lanes, tick()});
}

View BlockOrder::snapshot(uint32_t warp, LaneMask lanes) {
  return views_[known].gather(warp, lanes) | views_[known].of_block() | own_past(warp, lanes);
}

// The block's layers are left out of `to_block`: every thread of the block comes after them already.
Release BlockOrder::release(uint32_t warp, int lane, const Site& site, uint64_t address) {
  const bool wide = site.scope == Scope::device;
  Release release;
  if (releases(site.order)) {
    release.to_block = views_[known].gather(warp, lane_bit(lane)) | own_past(warp, lane_bit(lane));
    if (wide) release.to_device = views_[known].of_block() | release.to_block;
    released_at_[pattern_key(address, warp, lane)].add(release);
    return release;
  }
  const View fenced = views_[fenced_device].fold(warp, lane);
  release = {fenced | views_[fenced_block].fold(warp, lane), views_[fenced_device].of_block() | fenced};
  if (const auto earlier = released_at_.find(pattern_key(address, warp, lane)); earlier != released_at_.end()) {
    release.add(earlier->second);
  }
  if (!wide) release.to_device = {};
  return release;
}

void BlockOrder::acquire(const Group& group, const Site& site, uint64_t address, const Release& release) {
  const bool wide = site.scope == Scope::device;
  const Release read{release.to_block, wide ? release.to_device : View{}};
  if (!acquires(site.order)) {
    if (!read) return;
    views_[pending_block].add(group, read.to_block);
    views_[pending_device].add(group, read.to_device);
    for (int lane : EachLane{group.lanes}) read_at_[pattern_key(address, group.warp, lane)].add(read);
    return;
  }
  views_[known].add(group, read.to_device | read.to_block);
  if (read_at_.empty()) return;
  for (int lane : EachLane{group.lanes}) {
    const auto earlier = read_at_.find(pattern_key(address, group.warp, lane));
    if (earlier == read_at_.end()) continue;
    views_[known].add(this->group(group.warp, lane_bit(lane)),
                      earlier->second.to_block | (wide ? earlier->second.to_device : View{}));
  }
}

View BlockOrder::news(uint32_t warp) {
  return views_[heard].of_block() | views_[heard].of_warp(warp) | snapshot(warp, kAllLanes);
}

}  // namespace simtcheck::sim::order
