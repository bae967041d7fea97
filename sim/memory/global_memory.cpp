#include "sim/memory/global_memory.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/refused.h"

namespace simtcheck::sim {

GlobalMemory::GlobalMemory(const GlobalMemory& original, std::function<Storage*(Storage&)> mirror_of)
    : original_(&original),
      mirror_of_(std::move(mirror_of)),
      mappings_(original.mappings_),
      garbage_(original.garbage_) {}

void GlobalMemory::reset(uint64_t seed, bool track_definedness) {
  std::erase_if(storages_, [](const auto& entry) { return entry.second->variable.empty(); });
  forget_history(seed);
  for (auto& [address, storage] : storages_) {
    storage->pool.reset();
    storage->defined = {};
    if (!track_definedness || storage->host_visible() || storage->space != ptx::Space::global) continue;
    storage->defined.track(storage->size);
    storage->defined.define(0, storage->size);
  }
  recent_.fill(nullptr);
  freed_.clear();
  mappings_.clear();
  device_.next = device_.begin;
  host_visible_.next = host_visible_.begin;
  track_definedness_ = track_definedness;
  allocated_bytes_ = 0;
}

void GlobalMemory::forget_history(uint64_t seed) {
  for (auto& [address, storage] : storages_) {
    storage->history.reset();
    storage->stores.reset();
    storage->watches.reset();
    storage->host_history.reset();
    storage->defined.forget_taints();
  }
  garbage_ = fills_with_zeros_ ? Garbage() : Garbage(seed);
  allocations_ = 0;
}

// The gap grows with the allocation, so that an index that wraps round still lands in no other.
// An address is used again only when its whole range has been.
Storage& GlobalMemory::place(Range& range, uint64_t size, MemoryType type) {
  const uint64_t gap = round_up(2 * size + 1, uint64_t{1} << kGapBits);
  const uint64_t footprint = 2 * gap + round_up(size, uint64_t{1} << kGapBits);
  for (int laps = 0; laps < 2;) {
    if (footprint > range.end - range.next) {
      range.next = range.begin;
      ++laps;
      continue;
    }
    const auto blocker = storages_.lower_bound(range.next);
    if (blocker != storages_.end() && blocker->first < range.next + footprint) {
      range.next = round_up(blocker->first + blocker->second->size + 1, uint64_t{1} << kGapBits);
      continue;
    }
    const uint64_t address = range.next + gap;
    range.next += footprint;
    Buffer buffer = type == MemoryType::device ? Buffer(size) : Buffer(std::max<uint64_t>(size, 1), address);
    Storage& storage = insert(address, size, type);
    storage.own(std::move(buffer));
    return storage;
  }
  throw Refused(fmt::format("the simulator's address space has no room for {} more bytes", size));
}

Storage& GlobalMemory::insert(uint64_t address, uint64_t size, MemoryType type) {
  Storage& storage = *(storages_[address] = std::make_unique<Storage>());
  storage.address = address;
  storage.size = size;
  storage.type = type;
  return storage;
}

Storage* GlobalMemory::allocate(uint64_t size, MemoryType type, HostSite site) {
  if (size > kCapacity - allocated_bytes_) return nullptr;
  Storage& storage = place(type == MemoryType::device ? device_ : host_visible_, size, type);
  storage.allocated = site;
  allocated_bytes_ += size;
  if (type == MemoryType::device) {
    storage.spoil(garbage_, ++allocations_);
    if (track_definedness_) storage.defined.track(size);
  } else if (track_definedness_ && !fills_with_zeros_) {
    storage.mark_unwritten();
  }
  return &storage;
}

Storage& GlobalMemory::adopt(void* host, uint64_t size, HostSite site) {
  Storage& storage = insert(reinterpret_cast<uint64_t>(host), size, MemoryType::registered);
  storage.data = static_cast<std::byte*>(host);
  storage.allocated = site;
  return storage;
}

Storage& GlobalMemory::add_variable(const ptx::Variable& variable) {
  if (variable.size > kCapacity) {
    throw Refused(fmt::format("variable {} has {} bytes, more than the device", variable.name, variable.size));
  }
  const bool constant = variable.space == ptx::Space::constant;
  Range& range = constant ? constants_ : variable.managed ? managed_variables_ : variables_;
  Storage& storage = place(range, variable.size, variable.managed ? MemoryType::managed : MemoryType::device);
  storage.space = variable.space;
  storage.variable = variable.name;
  if (track_definedness_ && !constant && !variable.managed) {
    storage.defined.track(storage.size);
    storage.defined.define(0, storage.size);
  }
  return storage;
}

void GlobalMemory::release(Storage& storage, std::string_view freed_by, HostSite site) {
  if (storage.type != MemoryType::registered) allocated_bytes_ -= storage.size;
  if (freed_.size() == kFreesRemembered) freed_.pop_front();
  freed_.push_back(
      {{.address = storage.address, .size = storage.size, .allocated = storage.allocated}, freed_by, site});
  std::ranges::replace(recent_, &storage, nullptr);
  storages_.erase(uint64_t{storage.address});
}

Storage* GlobalMemory::search(uint64_t address) const {
  if (original_ != nullptr) {
    Storage* found = original_->search(address);
    return found != nullptr ? mirror_of_(*found) : nullptr;
  }
  const auto after = storages_.upper_bound(address);
  if (after == storages_.begin()) return nullptr;
  Storage* storage = std::prev(after)->second.get();
  return address - storage->address < storage->size ? storage : nullptr;
}

const Mapping* GlobalMemory::find_mapping(uint64_t address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  const Mapping& mapping = std::prev(after)->second;
  return address - mapping.address < mapping.size ? &mapping : nullptr;
}

std::vector<const Storage*> GlobalMemory::host_visible() const {
  std::vector<const Storage*> found;
  // Registered memory may lie below the simulator's own ranges, or above.
  const auto gather = [&](auto first, auto last) {
    for (; first != last; ++first) found.push_back(first->second.get());
  };
  gather(storages_.begin(), storages_.lower_bound(kSharedWindow));
  gather(storages_.lower_bound(kManagedVariablesBegin), storages_.end());
  return found;
}

const Storage* GlobalMemory::nearest(uint64_t address) const {
  constexpr uint64_t kReach = uint64_t{64} << 30;  // A 32-bit index of 16-byte elements.
  const Storage* best = nullptr;
  uint64_t distance = kReach;
  const auto after = storages_.upper_bound(address);
  if (after != storages_.end() && after->first - address < distance) {
    best = after->second.get();
    distance = after->first - address;
  }
  if (after != storages_.begin()) {
    const Storage* before = std::prev(after)->second.get();
    if (address - before->address < before->size + distance) best = before;
  }
  return best;
}

const FreedAllocation* GlobalMemory::find_freed(uint64_t address) const {
  const auto found = std::find_if(freed_.rbegin(), freed_.rend(), [&](const FreedAllocation& freed) {
    return address - freed.region.address < freed.region.size;
  });
  return found == freed_.rend() ? nullptr : &*found;
}

}  // namespace simtcheck::sim
