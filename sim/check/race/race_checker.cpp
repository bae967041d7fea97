#include "sim/check/race/race_checker.h"

#include "sim/check/race/changes.h"

namespace simtcheck::sim::race {
namespace {

using order::span_of;

Scope scope_of(const Region& region, const BlockOrder& block) {
  if (region.space == ptx::Space::shared) return region.spans_blocks ? Scope::cluster : Scope::block;
  return block.launch().info.among_devices ? Scope::system : Scope::device;
}

Use use_of(const Site& site, const Region& region, const BlockOrder& block) {
  const bool shared = region.space == ptx::Space::shared;
  const bool reads = site.effect == Effect::read;
  if (site.order == Order::plain) return !reads ? Use::write : site.idle_bytes != 0 ? Use::idle_read : Use::read;
  if (site.scope < scope_of(region, block)) return reads ? Use::narrow_read : Use::narrow_write;
  // In shared memory, lanes that branch on each other's values still assume lockstep.
  const bool is_signal = site.polls || (site.steers && !shared);
  if (site.is_volatile && !is_signal) return reads ? Use::volatile_read : Use::volatile_write;
  return reads ? Use::strong_read : Use::strong_write;
}

// Calls `visit` for each run of the lanes in `part`, which are some of those of `access`.
template <class Visit>
void for_each_run_of(const WarpAccess& access, const Access& part, Visit visit) {
  const auto offset = [&](int lane) { return static_cast<int64_t>(access.address[lane] - access.region->address); };
  if (!access.contiguous) return for_each_run(part, offset, visit);
  visit(in_line(part, offset(first_lane(part.lanes))));
}

Access with_lanes(Access access, LaneMask lanes) {
  access.lanes = lanes;
  return access;
}

void check_run(const Scene& scene, const BlockOrder& block, const Access& run, LaneMask changing) {
  if (scene.history.has_unordered_copies()) search_copies(scene, block, run);
  if (run.site->non_coherent) search_own_writes(scene, block, run);
  if (run.site->proxy != Proxy::generic) search_unfenced_writes(scene, block, run);
  search_shadow(scene, block, run, changing);
  scene.history.add(run, block);
}

void check(const Scene& scene, const BlockOrder& block, const WarpAccess& access, const Access& whole) {
  History& history = scene.history;
  constexpr Uses kMayBeEqual = bit(Use::quiet_write) | bit(Use::volatile_write);
  const bool values_matter =
      whole.use == Use::write || (among(whole.use, kWrites) && ((history.live() | bit(whole.use)) & kMayBeEqual) != 0);
  const LaneMask changing = values_matter ? changing_lanes(access) : 0;
  if (history.is_brief() && history.try_to_log(whole, access.address, changing, block)) return;
  const bool may_log = !history.is_brief() && !history.has_unordered_copies();
  for_each_part(whole, changing, [&](const Access& part) {
    for_each_run_of(access, part, [&](const Access& run) {
      if (!may_log || !history.try_to_log(run, block)) check_run(scene, block, run, changing);
    });
  });
}

// A widened update stands for one of the bytes that it changes, and leaves their neighbours to other threads.
void check_changed_bytes(const Scene& scene, const BlockOrder& block, const WarpAccess& access, Access piece) {
  const size_t size = access.site->size;
  for (const int lane : EachLane{access.threads.lanes}) {
    for (size_t byte = 0; byte < size; ++byte) {
      if (access.before[size * lane + byte] == access.values[size * lane + byte]) continue;
      piece.lanes = lane_bit(lane);
      piece.size = 1;
      piece.base = static_cast<int64_t>(access.address[lane] - access.region->address + byte);
      check_run(scene, block, piece, piece.lanes);
    }
  }
}

}  // namespace

void RaceChecker::on(const RangeAccess& access) {
  if (access.size == 0) return;
  const std::shared_ptr<Operation>& operation = timeline_.running(access.operation);
  const Scene scene = scene_of(access.region);
  const Span bytes = span_of(access.offset, access.size);
  scene.history.enter(*operation);
  search_range(scene, *operation, bytes, access.effect);
  if (access.effect != RangeEffect::free) scene.history.copies.add(operation, bytes, access.effect);
}

// A strong access comes after what it acquires, and is part of what it releases.
void RaceChecker::on(const WarpAccess& access) {
  if (!access.region->has_several_users() || !access.threads.block->launch->checked) return;
  reporter_.running = &access;
  const Site& site = *access.site;
  const BlockOrder& block = BlockOrder::of(*access.threads.block);
  const Scene scene = scene_of(*access.region);
  scene.history.enter(block);
  Access whole{access.stamp, use_of(site, *access.region, block), site.size, &site};
  if (!site.spare_lanes.empty() && access.threads.block->threads == block.launch().info.block[0]) [[unlikely]] {
    whole.lanes &= ~site.spare_lanes[access.threads.warp];
    if (whole.lanes == 0) return;
  }
  for (int lane : EachLane{scene.history.clashes.empty() ? 0 : whole.lanes}) {
    const Span bytes = span_of(access.address[lane] - access.region->address, site.size);
    scene.history.clashes.on_access(bytes, site, {access.threads.block, access.threads.warp, lane_bit(lane)},
                                    scene.region, reporter_);
  }
  if (site.widened && site.effect == Effect::update) return check_changed_bytes(scene, block, access, whole);
  const LaneMask observing =
      site.order != Order::plain && site.effect == Effect::read ? whole.lanes & ~access.stale : 0;
  if (observing != whole.lanes) check(scene, block, access, with_lanes(whole, whole.lanes & ~observing));
  whole.observes = true;
  if (observing != 0) check(scene, block, access, with_lanes(whole, observing));
}

void RaceChecker::on(const RegularAccess& access) {
  if (!access.threads.block->launch->checked) return;
  const Site& site = *access.site;
  const BlockOrder& block = BlockOrder::of(*access.threads.block);
  Region& region = *access.region;
  History& history = History::of(region, timeline_);
  history.enter(block);
  if (history.clashes.empty() && !history.has_unordered_copies() && site.spare_lanes.empty() &&
      region.size <= Tape::kLargestRegion) {
    const Use use = use_of(site, region, block);
    const LaneMask changing = use == Use::write ? changing_lanes(access) : 0;
    if (history.try_to_log(Regular{{access.stamp, use, site.size, &site}, changing, access.repeats, access.starts},
                           block))
      return;
  }
  std::array<uint64_t, kWarpSize> addresses;  // NOLINT(*-member-init)
  on(access.in_full(region.address, addresses));
}

void RaceChecker::on(const BulkAccess& bulk) {
  constexpr uint64_t kPiece = 128;  // A line of the shadow.
  if (!bulk.region->has_several_users() || !bulk.thread.block->launch->checked) return;
  reporter_.running = nullptr;
  const BlockOrder& block = BlockOrder::of(*bulk.thread.block);
  const Scene scene = scene_of(*bulk.region);
  scene.history.enter(block);
  scene.history.clashes.on_access(span_of(bulk.offset, bulk.size), *bulk.site, bulk.thread, scene.region, reporter_);
  Access piece{bulk.stamp, use_of(*bulk.site, *bulk.region, block), 0, bulk.site};
  for (uint64_t done = 0; done < bulk.size; done += kPiece) {
    piece.base = static_cast<int64_t>(bulk.offset + done);
    piece.size = static_cast<uint8_t>(std::min(kPiece, bulk.size - done));
    piece.find_whole_words();
    check_run(scene, block, piece, among(piece.use, kWrites) ? piece.lanes : 0);
  }
}

}  // namespace simtcheck::sim::race
