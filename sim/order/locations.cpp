#include "sim/order/locations.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

namespace simtcheck::sim::order {

void AtomicLocation::keep_latest(size_t count) {
  if (stores.size() > count) stores.erase(stores.begin(), stores.end() - static_cast<ptrdiff_t>(count));
}

void AtomicLocation::add_witness(size_t index, const Stamp& stamp) {
  constexpr size_t kMostWitnesses = 16;
  if (index == 0) return;
  std::vector<Stamp>& witnesses = stores[index].witnesses;
  Stamp& last = witnesses.back();
  if (last.block == stamp.block && last.agent == stamp.agent && last.epoch == stamp.epoch) {
    last.lanes |= stamp.lanes;
  } else if (witnesses.size() < kMostWitnesses) {
    witnesses.push_back(stamp);
  } else {
    keep_latest(stores.size() - index);  // So many have seen it that now everyone has.
  }
}

void AtomicLocation::restart(const std::byte* value, Position position) {
  stores.clear();
  stores.push_back({.position = position, .sequence = position});
  if (!mixed) std::memcpy(stores.back().value.data(), value, size);
  narrow_releases_.clear();
}

void AtomicLocation::absorb(const AtomicLocation& other) {
  Store& own = stores.back();
  const Store& theirs = other.stores.back();
  own.to_system.add(theirs.to_system);
  own.news.add(theirs.news);
  own.block = std::max(own.block, theirs.block);
  own.position = std::max(own.position, theirs.position);
  for (const NarrowRelease& release : other.narrow_releases_) {
    if (release.position < theirs.sequence) continue;
    const View view = released_in(release.domain, own) | release.view;
    narrow_releases_.insert(after(release.domain, own.position), {release.domain, own.position, view});
  }
}

AtomicLocation::NarrowReleases::const_iterator AtomicLocation::after(Domain domain, Position position) const {
  return std::partition_point(narrow_releases_.begin(), narrow_releases_.end(), [&](const NarrowRelease& release) {
    return std::tie(release.domain, release.position) <= std::tie(domain, position);
  });
}

View AtomicLocation::released_in(Domain domain, const Store& store) const {
  const auto end = after(domain, store.position);
  if (end == narrow_releases_.begin()) return {};
  const NarrowRelease& last = *std::prev(end);
  return last.domain == domain && last.position >= store.sequence ? last.view : View{};
}

void AtomicLocation::release_in(Domain domain, const View& view, const Domains& running) {
  const Store& latest = stores.back();
  const View all = released_in(domain, latest) | view;
  // Of the domain's releases up to the oldest store that can still be read, only the last matters.
  const auto first = after(domain, 0);
  const auto old = after(domain, stores.front().position);
  if (old - first > 1) narrow_releases_.erase(first, std::prev(old));
  if (narrow_releases_.size() == narrow_releases_.capacity()) {
    std::erase_if(narrow_releases_, [&](const NarrowRelease& release) {
      return release.position < stores.front().sequence || !running.contains(release.domain);
    });
    narrow_releases_.reserve(2 * narrow_releases_.size());
  }
  const auto end = narrow_releases_.begin() + (after(domain, latest.position) - narrow_releases_.cbegin());
  if (end != narrow_releases_.begin() && std::prev(end)->domain == domain &&
      std::prev(end)->position == latest.position) {
    std::prev(end)->view = all;
  } else {
    narrow_releases_.insert(end, {domain, latest.position, all});
  }
}

bool AtomicLocation::releases_anything(const Domains& running) const {
  return stores.back().to_system ||
         std::any_of(narrow_releases_.begin(), narrow_releases_.end(),
                     [&](const NarrowRelease& release) { return running.contains(release.domain); });
}

// The next lane's location is usually the next one.
Locations::Map::iterator Locations::first_from(int64_t offset) {
  if (finger_ != by_offset_.end() && finger_->first < offset) ++finger_;
  const bool far_enough = finger_ == by_offset_.end() || finger_->first >= offset;
  if (!far_enough || (finger_ != by_offset_.begin() && std::prev(finger_)->first >= offset)) {
    finger_ = by_offset_.lower_bound(offset);
  }
  return finger_;
}

AtomicLocation* Locations::find(Span bytes, BlockId horizon) {
  const auto end = first_from(bytes.end);
  if (end == by_offset_.begin()) return nullptr;
  auto& [offset, location] = *std::prev(end);
  if (offset + location.size <= bytes.begin) return nullptr;
  const bool same = offset == bytes.begin && offset + location.size == bytes.end;
  const bool within = offset <= bytes.begin && offset + location.size >= bytes.end;
  return same || (within && location.mixed) ? &location : unite(bytes, horizon);
}

AtomicLocation* Locations::unite(Span bytes, BlockId horizon) {
  finger_ = by_offset_.end();
  AtomicLocation united;
  united.mixed = true;
  united.restart(nullptr, 0);
  Span all = bytes;
  for (auto end = by_offset_.lower_bound(bytes.end); end != by_offset_.begin(); by_offset_.erase(std::prev(end))) {
    const auto& [offset, location] = *std::prev(end);
    if (offset + location.size <= bytes.begin) break;
    if (location.stores.back().block < horizon) continue;  // An earlier launch used the memory for something else.
    all = {std::min(all.begin, offset), std::max(all.end, offset + location.size)};
    united.absorb(location);
  }
  if (united.stores.back().block == 0) return nullptr;
  united.size = all.end - all.begin;
  return &by_offset_.emplace(all.begin, std::move(united)).first->second;
}

AtomicLocation& Locations::create(Span bytes, const std::byte* value, Position position) {
  AtomicLocation& location = by_offset_.try_emplace(finger_, bytes.begin)->second;
  location.size = bytes.end - bytes.begin;
  location.mixed = location.size > static_cast<int64_t>(Store::kLongest);
  location.stores.reserve(3);
  location.restart(value, position);
  return location;
}

void Locations::clear() {
  by_offset_.clear();
  finger_ = by_offset_.end();
  limit_ = kFewest;
}

void Locations::thin_out(Position now, BlockId first_live_block, const AtomicLocation::Domains& running) {
  if (by_offset_.size() < limit_) return;
  size_t old_but_needed = 0;
  std::erase_if(by_offset_, [&](const auto& entry) {
    const Store& latest = entry.second.stores.back();
    if (latest.position > thinned_at_) return false;
    const bool needed = latest.block >= first_live_block && entry.second.releases_anything(running);
    old_but_needed += needed ? 1 : 0;
    return !needed;
  });
  finger_ = by_offset_.end();
  thinned_at_ = now;
  limit_ = by_offset_.size() + std::max(kFewest, old_but_needed);
}

}  // namespace simtcheck::sim::order
