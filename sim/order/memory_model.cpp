#include "sim/order/memory_model.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "sim/order/lane_access.h"

namespace simtcheck::sim::order {
namespace {

constexpr size_t kHistory = 6;

constexpr Stamp kBlockSc{.block = kNoBlock, .epoch = 0, .lanes = 1};
constexpr Stamp kDeviceSc{.block = kNoBlock, .epoch = 1, .lanes = 1};

bool was_overwritten(const AtomicLocation& location, const std::byte* value) {
  return !location.mixed && std::memcmp(location.stores.back().value.data(), value, location.size) != 0;
}

}  // namespace

void note_read(const WarpAccess& access, BlockOrder& block) {
  if (access.site->polls || access.site->effect == Effect::update) block.last_atomic = access.site;
  if (block.last_signal.store == nullptr && is_global(access) && !access.site->reduction) {
    block.last_signal = {access.site};
  }
}

// ---- Loads ----

LaneMask MemoryModel::load(const WarpAccess& access, BlockOrder& block, Locations& locations, Chooser& chooser) {
  note_read(access, block);
  if (locations.empty()) return 0;
  LaneMask stale = 0;
  View news;
  for (LaneMask rest = access.threads.lanes; rest != 0;) {
    const int first = std::countr_zero(rest);
    LaneMask alike = 0;
    for (int lane : EachLane{rest}) {
      if (access.address[lane] != access.address[first]) break;
      alike |= lane_bit(lane);
    }
    rest &= ~alike;
    AtomicLocation* location = locations.find(bytes_of(access, first), block.launch().horizon);
    if (location == nullptr) continue;
    const std::byte* latest = of_lane(access.values, access, first);
    if (was_overwritten(*location, latest)) location->restart(latest, ++position_);
    stale |= load_from(*location, access, block, alike, news, chooser);
  }
  if (access.site->is_flag()) block.hear(access.threads.warp, news);
  if (stale != 0) last_departure_ = position_;
  return stale;
}

LaneMask MemoryModel::load_from(AtomicLocation& location, const WarpAccess& access, BlockOrder& block, LaneMask lanes,
                                View& news, Chooser& chooser) {
  const uint32_t warp = access.threads.warp;
  const size_t count = location.stores.size();
  size_t oldest = count - 1;
  while (oldest > 0 && !warp_saw(location.stores[oldest], block, warp)) --oldest;
  std::array<LaneMask, kHistory> readers{};
  if (oldest == count - 1) {
    readers[oldest] = lanes;
  } else {
    budget_.refund(*location.stores.back().site, is_global(access));
  }
  for (int lane : EachLane{lanes & ~readers[oldest]}) {
    readers[count - 1 - chooser.choose_age(lane, count - oldest)] |= lane_bit(lane);
  }
  size_t latest_read = oldest;
  for (size_t index = oldest; index < count; ++index) {
    if (readers[index] == 0) continue;
    Store& store = location.stores[latest_read = index];
    for (int lane : EachLane{index + 1 < count ? readers[index] : 0}) {
      std::memcpy(of_lane(access.values, access, lane), store.value.data(), access.site->size);
    }
    take(location, store, access, block, readers[index]);
    news.add(store.news);
  }
  // Naming every lane as a witness only rules out more.
  const auto precedes = [&](const Stamp& witness) { return block.lanes_after(warp, lanes, witness) == lanes; };
  const std::vector<Stamp>& witnesses = location.stores[latest_read].witnesses;
  if (latest_read > oldest || (moves_stores_ && std::none_of(witnesses.rbegin(), witnesses.rend(), precedes)))
    location.add_witness(latest_read, stamp_of(block, block.now(), warp, lanes));
  return lanes & ~readers[count - 1];
}

// What one lane has seen binds its whole warp, as on hardware. Code that relays a flag by a shuffle relies on it.
bool MemoryModel::warp_saw(const Store& store, const BlockOrder& block, uint32_t warp) const {
  const auto any_witness = [&](auto test) {
    return std::any_of(store.witnesses.rbegin(), store.witnesses.rend(), test);
  };
  const auto published = [&](const View& order, const Stamp& fence) {
    return order && any_witness([&](const Stamp& witness) { return block.covered_by(order, witness) != 0; }) &&
           block.some_lane_after(warp, fence);
  };
  return any_witness([&](const Stamp& witness) {
           return block.some_lane_after(warp, witness) || block.covered_by(seen_by_all_, witness) != 0;
         }) ||
         published(block.sc_order, kBlockSc) || published(sc_order_, kDeviceSc);
}

// The lanes, all at one address, read `store`.
void MemoryModel::take(const AtomicLocation& location, Store& store, const WarpAccess& access, BlockOrder& block,
                       LaneMask lanes) {
  const bool is_signal = access.site->effect == Effect::read || is_one_lane(access.threads.lanes);
  store.has_reader |= !access.site->is_blind;
  if (store.site != nullptr && store.block != block.id()) {
    if (is_signal) budget_.refund(*store.site, is_global(access));
    block.last_signal = {access.site, store.site, store.block, store.released_to};
  }
  Release handed;
  handed[Scope::system] = store.to_system;
  for (const Scope scope : {Scope::block, Scope::cluster, Scope::device}) {
    if (block.reach(scope) == scope) handed[scope] = location.released_in(block.domain(scope), store);
  }
  block.acquire(block.group(access.threads.warp, lanes), *access.site, address_of(access, std::countr_zero(lanes)),
                std::move(handed));
}

// ---- Stores and updates ----

void MemoryModel::store(const WarpAccess& access, BlockOrder& block, Locations& locations, Chooser& chooser) {
  const Site& site = *access.site;
  if (site.effect == Effect::update) note_read(access, block);
  const bool may_be_loaded = timeline_.strong_loads_running() || (moves_stores_ && timeline_.movable_stores_running());
  const bool has_news = moves_stores_ && timeline_.volatile_data_running();
  const bool may_signal = is_global(access) && (may_be_loaded || is_one_lane(access.threads.lanes));
  const bool may_release = block.may_release(site);
  if (!may_be_loaded && !may_signal && !has_news && !may_release && locations.empty()) return;

  const bool worthwhile = budget_.allows(site, is_global(access), block.launch().first_block);
  if (!worthwhile && !may_release && locations.empty()) return;
  locations.thin_out(position_, timeline_.first_live_block(), releasing_);
  locations.note_writer(block.id());
  const Storing storing{.access = access,
                        .block = block,
                        .locations = locations,
                        .chooser = chooser,
                        .epoch = block.now(),
                        .start = position_,
                        .keeps_history = may_be_loaded && worthwhile,
                        .may_release = may_release,
                        .may_signal = may_signal && worthwhile && block.floor() > 0,
                        .news = has_news && worthwhile ? block.news(access.threads.warp) : View{}};
  if (site.is_blind && update_together(storing)) return;
  for (int lane : EachLane{access.threads.lanes}) store_lane(storing, lane);
}

// Lanes that update one word and ignore the result could go in any order, so none may count on what another released.
// They acquire and release as one. Returns false if that does not apply.
bool MemoryModel::update_together(const Storing& storing) {
  const WarpAccess& access = storing.access;
  const Site& site = *access.site;
  BlockOrder& block = storing.block;
  const LaneMask lanes = access.threads.lanes;
  const int first = first_lane(lanes);
  if (storing.keeps_history || is_one_lane(lanes) || block.may_release_unfenced(site)) return false;
  for (const int lane : EachLane{lanes})
    if (access.address[lane] != access.address[first]) return false;
  AtomicLocation* location = storing.locations.find(bytes_of(access, first), block.launch().horizon);
  if (location == nullptr || location->stores.size() > 1 ||
      was_overwritten(*location, of_lane(access.before, access, first)))
    return false;

  if (!site.reduction) take(*location, location->stores.back(), access, block, lanes);
  Release release = block.release_by_fences(block.group(access.threads.warp, lanes), site);
  if (!is_global(access)) release.narrow_to(Scope::block);
  // With no history, a change by the last lane replaces all that the others would leave.
  const int last = first_lane(std::bit_floor(lanes));
  const bool changes =
      std::memcmp(of_lane(access.values, access, last), of_lane(access.before, access, last), site.size) != 0;
  for (const int lane : EachLane{changes ? lane_bit(last) : lanes}) append(storing, lane, *location);
  publish(storing, *location, std::move(release));
  return true;
}

void MemoryModel::store_lane(const Storing& storing, int lane) {
  const WarpAccess& access = storing.access;
  const Site& site = *access.site;
  BlockOrder& block = storing.block;
  const Span bytes = bytes_of(access, lane);
  const bool updates = site.effect == Effect::update;
  const std::byte* before = updates ? of_lane(access.before, access, lane) : access.region->data + bytes.begin;

  AtomicLocation* location = storing.locations.find(bytes, block.launch().horizon);
  if (location != nullptr) {
    // Memory does not show the stores of this instruction's earlier lanes yet.
    const bool in_memory = location->stores.back().position <= storing.start;
    if (in_memory && was_overwritten(*location, before)) location->restart(before, ++position_);
    if (moves_stores_ && location->stores.size() > 1 && store_early(storing, lane, *location)) return;
    if (updates && !site.reduction) {
      take(*location, location->stores.back(), access, block, lane_bit(lane));
      if (site.is_flag()) block.hear(access.threads.warp, location->stores.back().news);
    }
  }
  Release release;
  if (storing.may_release) release = block.release(access.threads.warp, lane, site, address_of(access, lane));
  if (!is_global(access)) release.narrow_to(Scope::block);
  if (location == nullptr) {
    if (!release && !storing.keeps_history && !storing.may_signal && !storing.news) return;
    location = &storing.locations.create(bytes, before, ++position_);
    budget_.spend(site, is_global(access));
  }
  append(storing, lane, *location);
  publish(storing, *location, std::move(release));
}

void MemoryModel::append(const Storing& storing, int lane, AtomicLocation& location) {
  const WarpAccess& access = storing.access;
  const Site& site = *access.site;
  const std::byte* value = of_lane(access.values, access, lane);
  const Stamp writer = stamp_of(storing.block, storing.epoch, access.threads.warp, lane_bit(lane));
  Store& latest = location.stores.back();
  const bool updates = site.effect == Effect::update;
  // A polling update changes nothing, and would push all else out of the history.
  if (updates && std::memcmp(value, of_lane(access.before, access, lane), site.size) == 0) {
    latest.block = std::max(latest.block, latest.site == nullptr ? writer.block : 0);
    latest.has_reader = true;  // After another value it might have made a change.
    location.add_witness(location.stores.size() - 1, writer);
    return;
  }
  Store store{.position = ++position_, .sequence = position_, .site = &site, .block = writer.block};
  if (!location.mixed) std::memcpy(store.value.data(), value, site.size);
  if (updates || site.size < location.size) {
    store.sequence = latest.sequence;
    store.to_system = latest.to_system;
    store.news = latest.news;
  }
  if (!storing.keeps_history || location.mixed) {
    location.keep_latest(1);
    location.stores.back() = std::move(store);
    return;
  }
  has_histories_ = true;
  store.witnesses = {writer};
  if (moves_stores_ && site.is_blind) store.blind = storing.chooser.update_of(lane);
  location.keep_latest(kHistory - 1);
  location.stores.push_back(std::move(store));
}

void MemoryModel::publish(const Storing& storing, AtomicLocation& location, Release release) {
  BlockOrder& block = storing.block;
  Store& store = location.stores.back();
  store.news.add(storing.news);
  if (!release) return;
  // Other blocks come after this one's fence.sc now, whatever their scope.
  if (release.leaves_block() && block.sc_order) sc_order_.add(block.sc_order);
  for (const Scope scope : {Scope::block, Scope::cluster, Scope::device, Scope::system}) {
    View& view = release[scope];
    if (!view) continue;
    store.released_to = scope;
    if (scope != Scope::block && block.sc_order) view.add(after_device_sc_);
    if (scope == Scope::system) return store.to_system.add(view);
    releasing_.insert(block.domain(scope));
    location.release_in(block.domain(scope), view, releasing_);
  }
}

// ---- Fences ----

// The order of fence.sc only limits stale loads. As happens-before it would order any two threads that both fence.
void MemoryModel::fence(BlockOrder& block, const Group& group, const Site& site) {
  block.fenced_at = last_fence_[block.id() % last_fence_.size()] = position_;
  if (site.order != Order::sc || !has_histories_) return block.fence(group, site);
  const bool wide = block.reach(site.scope) != Scope::block;
  block.learn(group, wide || block.sc_order.covers(kDeviceSc) != 0 ? after_device_sc_ : after_block_sc_);
  block.fence(group, site);
  block.sc_order.add(block.snapshot(group.warp, group.lanes));
  if (wide) sc_order_.add(block.sc_order);
}

}  // namespace simtcheck::sim::order
