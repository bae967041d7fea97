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

uint64_t whole_warps_key(uint64_t address, uint32_t warp) { return ~pattern_key(address, warp, 0); }

}  // namespace

BlockOrder::BlockOrder(const Timeline& timeline, Operation& launch, const BlockIdentity& identity)
    : timeline_(timeline),
      launch_(launch),
      id_(number_block(launch, identity.index)),
      threads_(identity.threads),
      reach_{Scope::block, launch.info.cluster != std::array<uint32_t, 3>{1, 1, 1} ? Scope::cluster : Scope::block,
             launch.info.among_devices ? Scope::device : Scope::system, Scope::system} {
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

Domain BlockOrder::domain(Scope scope) const {
  if (scope == Scope::block) return id_;
  const uint64_t number = scope == Scope::cluster
                              ? launch_.first_block + cluster_of(launch_.info, id_ - launch_.first_block)
                              : launch_.info.device;
  return uint64_t{static_cast<uint8_t>(scope)} << 32 | number;
}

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

LaneMask BlockOrder::before_fence(uint32_t warp, int lane, const Stamp& stamp, Agent mirror) const {
  const auto known_as = [&](int agent) {
    const Stamp image{stamp.block, stamp.epoch, stamp.lanes, static_cast<Agent>(mirror + agent)};
    return before_thread(warp, lane, image);
  };
  const LaneMask by_floor = stamp.is_copy() || mirror == kInitMirrors ? 0 : known_as(kMirroredFloor);
  return by_floor == stamp.lanes ? by_floor : by_floor | known_as(stamp.agent);
}

bool BlockOrder::has_heard_of(uint32_t warp, int lane, BlockId block) const {
  return std::ranges::any_of(std::array{heard, known}, [&](Kind kind) {
    const ThreadViews& views = views_[kind];
    return views.of_warp(warp).first_from(block) == block || views.of_block().first_from(block) == block ||
           views.of_lane(warp, lane).first_from(block) == block;
  });
}

View BlockOrder::all_heard() const {
  View all = views_[known].of_block() | views_[heard].of_block();
  for (uint32_t warp = 0; warp < kMaxWarps; ++warp)
    all.add(views_[known].gather(warp, kAllLanes) | views_[heard].gather(warp, kAllLanes));
  return all;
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

// ---- Release and acquire ----

void BlockOrder::fence(const Group& group, const Site& site) {
  last_signal.fence = &site;
  const Scope scope = reach(site.scope);
  const auto copy = [&](Kind from, Kind to) {
    views_[to].add(group, views_[from].of_block());
    views_[to].add_from(views_[from], group);
  };
  for (int kind = pending_block; acquires(site.order) && kind <= pending(scope); ++kind)
    copy(static_cast<Kind>(kind), known);
  if (!releases(site.order)) return;
  ThreadViews& kept = views_[fenced(scope)];
  scope != Scope::block ? copy(known, fenced(scope)) : kept.add_from(views_[known], group);
  kept.add(group, View(id_, floor_, {{group.warp, kAllLanes, warp_floor_[group.warp]}}));
  kept.add_private({group.warp, group.lanes, tick()});
}

void BlockOrder::fence_inits(const Group& group) {
  std::vector<Mark> marks{{kInitMirrors + group.warp, group.lanes, tick()}};
  for (uint32_t warp = 0; warp < kMaxWarps && floor_ != 0; ++warp)
    marks.push_back({kInitMirrors + warp, kAllLanes, floor_});
  marks.push_back({kInitMirrors + group.warp, kAllLanes, warp_floor_[group.warp]});
  views_[fenced(reach(Scope::cluster))].add(group, View(id_, 0, std::move(marks)));
}

View BlockOrder::fenced_at_least(const Group& group, Scope scope) const {
  View view;
  for (int kind = fenced(reach(scope)); kind < kKinds; ++kind)
    view.add(views_[kind].of_block() | views_[kind].gather(group.warp, group.lanes));
  return view;
}

View BlockOrder::snapshot(uint32_t warp, LaneMask lanes) {
  return views_[known].gather(warp, lanes) | views_[known].of_block() | own_past(warp, lanes);
}

// The block's layers are left out of what goes to the block: every thread of it comes after them already.
Release BlockOrder::release(uint32_t warp, int lane, const Site& site, uint64_t address) {
  const Scope widest = reach(site.scope);
  const auto is_wanted = [&](Scope scope) { return scope <= widest && reach(scope) == scope; };
  Release release;
  if (releases(site.order)) {
    release[Scope::block] = views_[known].gather(warp, lane_bit(lane)) | own_past(warp, lane_bit(lane));
    const View all = widest != Scope::block ? views_[known].of_block() | release[Scope::block] : View{};
    for (const Scope scope : {Scope::system, Scope::device, Scope::cluster}) {
      if (is_wanted(scope)) release[scope] = all;
    }
    released_at_[pattern_key(address, warp, lane)].add(release);
    return release;
  }
  // Folding keeps the lane's view for its next store.
  for (int kind = fenced_block; kind < kKinds; ++kind) views_[kind].fold(warp, lane);
  release = release_by_fences({warp, lane_bit(lane)}, site);
  if (const auto earlier = released_at_.find(pattern_key(address, warp, lane)); earlier != released_at_.end()) {
    release.add(earlier->second);
  }
  release.narrow_to(widest);
  return release;
}

Release BlockOrder::release_by_fences(const Group& group, const Site& site) const {
  Release release;
  View own;
  View common;
  for (const Scope scope : {Scope::system, Scope::device, Scope::cluster}) {
    if (reach(scope) != scope) continue;
    own.add(views_[fenced(scope)].gather(group.warp, group.lanes));
    common.add(views_[fenced(scope)].of_block());
    release[scope] = common | own;
  }
  release[Scope::block] = own | views_[fenced_block].gather(group.warp, group.lanes);
  release.narrow_to(reach(site.scope));
  return release;
}

void BlockOrder::acquire(const Group& group, const Site& site, uint64_t address, Release read) {
  const Scope widest = reach(site.scope);
  read.narrow_to(widest);
  if (!acquires(site.order)) {
    if (!read) return;
    for (int scope = 0; scope < kScopes; ++scope) views_[pending_block + scope].add(group, read.to[scope]);
    if (group.whole) return read_at_[whole_warps_key(address, group.warp)].add(read);
    for (int lane : EachLane{group.lanes}) read_at_[pattern_key(address, group.warp, lane)].add(read);
    return;
  }
  views_[known].add(group, read.all());
  if (read_at_.empty()) return;
  const auto acquire_earlier = [&](uint64_t key, const Group& readers) {
    const auto earlier = read_at_.find(key);
    if (earlier == read_at_.end()) return;
    read = earlier->second;
    read.narrow_to(widest);
    views_[known].add(readers, read.all());
  };
  acquire_earlier(whole_warps_key(address, group.warp), group);
  for (int lane : EachLane{group.lanes})
    acquire_earlier(pattern_key(address, group.warp, lane), this->group(group.warp, lane_bit(lane)));
}

BlockOrder::Checkpoint BlockOrder::checkpoint(uint32_t warp, int lane, uint64_t address) const {
  Checkpoint saved;
  for (int kind = 0; kind < kKinds; ++kind) saved.views[kind] = views_[kind].of_lane(warp, lane);
  if (const auto read = read_at_.find(pattern_key(address, warp, lane)); read != read_at_.end())
    saved.read = read->second;
  return saved;
}

void BlockOrder::roll_back(uint32_t warp, int lane, uint64_t address, const Checkpoint& checkpoint) {
  for (int kind = 0; kind < kKinds; ++kind) views_[kind].restore(warp, lane, checkpoint.views[kind]);
  if (const auto read = read_at_.find(pattern_key(address, warp, lane)); read != read_at_.end())
    read->second = checkpoint.read;
}

View BlockOrder::news(uint32_t warp) {
  return views_[heard].of_block() | views_[heard].of_warp(warp) | snapshot(warp, kAllLanes);
}

}  // namespace simtcheck::sim::order
