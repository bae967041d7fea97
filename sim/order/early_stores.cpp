// Stores that land out of order. Nothing is ever held back: the store that runs second takes a place before the one
// that ran first, which comes to the same.
//
// It can go before a store that is no update, and is then overwritten at once. Or it can go before updates whose
// results nobody has seen, which are then made again on top of it.
#include <algorithm>
#include <cstring>
#include <span>

#include "sim/order/lane_access.h"
#include "sim/order/memory_model.h"

namespace simtcheck::sim::order {
namespace {

using Bytes = std::array<std::byte, Store::kLongest>;

bool shares_its_address(const WarpAccess& access, int lane) {
  for (const int other : EachLane{access.threads.lanes & ~lane_bit(lane)}) {
    if (access.address[other] == access.address[lane]) return true;
  }
  return false;
}

void apply(const Update& update, Bytes& value, size_t size) {
  Update::Value number = 0;
  std::memcpy(&number, value.data(), size);
  number = update.apply(number, update.operand, update.swap);
  std::memcpy(value.data(), &number, size);
}

}  // namespace

// A blind `atom` can acquire from the store that it reads. If it may have, a store that releases may pass it only if
// all that it releases was done by then, and nothing has behaved since as if it were not.
bool MemoryModel::may_pass_blind(const Storing& storing, int lane, const Store& blind) const {
  const Site& site = *storing.access.site;
  if (blind.blind.apply == nullptr || blind.has_reader) return false;
  if (site.effect == Effect::update && storing.chooser.update_of(lane).apply == nullptr) return false;
  const bool is_relaxed = blind.site->order == Order::relaxed || blind.site->order == Order::release;
  const bool has_acquired =
      !blind.site->reduction && (!is_relaxed || last_fence_[blind.block % last_fence_.size()] >= blind.position);
  return !storing.may_release || !has_acquired ||
         (!storing.block.may_release_unfenced(site) &&
          std::max(storing.block.fenced_at, last_departure_) < blind.position);
}

// The indices of the stores that it may go just before, latest first.
std::vector<size_t> MemoryModel::earlier_places(const Storing& storing, int lane,
                                                const AtomicLocation& location) const {
  const bool updates = storing.access.site->effect == Effect::update;
  const std::vector<Store>& stores = location.stores;
  std::vector<size_t> places;
  bool passes_blind = true;
  for (size_t index = stores.size() - 1; index > 0; --index) {
    if (warp_saw(stores[index], storing.block, storing.access.threads.warp)) break;
    passes_blind = passes_blind && may_pass_blind(storing, lane, stores[index]);
    const bool overwrites = stores[index].site->effect == Effect::write;
    if (overwrites ? !updates || !stores[index - 1].has_follower : passes_blind) places.push_back(index);
  }
  return places;
}

bool MemoryModel::store_early(const Storing& storing, int lane, AtomicLocation& location) {
  const WarpAccess& access = storing.access;
  const Site& site = *access.site;
  if (location.mixed || !storing.chooser.may_move_stores()) return false;
  const std::vector<size_t> places = earlier_places(storing, lane, location);
  if (places.empty() || shares_its_address(access, lane)) return false;
  const uint32_t place = storing.chooser.choose_place(places.size());
  if (place == 0) return false;
  const size_t index = places[std::min<size_t>(place, places.size()) - 1];
  last_departure_ = position_;

  BlockOrder& block = storing.block;
  const uint32_t warp = access.threads.warp;
  const bool updates = site.effect == Effect::update;
  Store& previous = location.stores[index - 1];
  Bytes value = previous.value;
  if (updates) {
    std::memcpy(of_lane(access.before, access, lane), value.data(), site.size);
    if (!site.reduction) take(location, previous, access, block, lane_bit(lane));
    if (site.is_flag()) block.hear(warp, previous.news);
  }
  Release release = storing.may_release ? block.release(warp, lane, site, address_of(access, lane)) : Release{};
  if (!is_global(access)) release.narrow_to(Scope::block);

  if (location.stores[index].site->effect == Effect::write) {
    previous.has_follower |= updates;
    location.add_witness(index, stamp_of(block, storing.epoch, warp, lane_bit(lane)));
  } else {
    if (updates) {
      apply(storing.chooser.update_of(lane), value, site.size);
    } else {
      std::memcpy(value.data(), of_lane(access.values, access, lane), site.size);
    }
    for (const Store& passed : std::span(location.stores).subspan(index)) apply(passed.blind, value, site.size);
    location.keep_latest(1);
    Store& latest = location.stores.back();
    latest.value = value;
    latest.block = std::max(latest.block, block.id());
    latest.blind = {};
    seen_by_all_.add(release.all());
    publish(storing, location, std::move(release));
  }

  // Memory has the value that comes last. An update has been made there already, and a store has yet to be.
  const std::byte* last = location.stores.back().value.data();
  std::memcpy(of_lane(access.values, access, lane), last, site.size);
  if (updates) std::memcpy(access.region->data + bytes_of(access, lane).begin, last, site.size);
  return true;
}

}  // namespace simtcheck::sim::order
