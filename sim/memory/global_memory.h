// Global and constant memory: allocations and variables at fixed addresses, with wide gaps between them.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string_view>

#include "sim/memory/address_map.h"
#include "sim/memory/storage.h"

namespace simtcheck::sim {

struct FreedAllocation {
  Region region;  // With no data.
  std::string_view freed_by;
  HostSite freed = HostSite::none;
};

// Addresses that the program has mapped on to an allocation. The masks have a bit for each device.
struct Mapping {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t target = 0;
  uint32_t readers = 0;
  uint32_t writers = 0;
};

class GlobalMemory {
 public:
  static constexpr uint64_t kCapacity = uint64_t{80} << 30;

  GlobalMemory() = default;
  // For another host thread. It finds what `original` has, as `mirror_of` gives it.
  GlobalMemory(const GlobalMemory& original, std::function<Storage*(Storage&)> mirror_of);

  // Frees all but the variables, and starts the addresses again.
  void reset(uint64_t seed, bool track_definedness);
  // Keeps every allocation and its bytes, and drops what the checkers knew of them.
  void forget_history(uint64_t seed);
  void fill_with_zeros(bool zeros) { fills_with_zeros_ = zeros; }  // From the next of those two on.

  // Null when the device is full.
  Storage* allocate(uint64_t size, MemoryType type, HostSite site);
  Storage& adopt(void* host, uint64_t size, HostSite site);
  Storage& add_variable(const ptx::Variable& variable);
  void release(Storage& storage, std::string_view freed_by, HostSite site);

  Storage* find(uint64_t address) const {
    Storage*& recent = recent_[(address >> kGapBits) % recent_.size()];
    if (recent == nullptr || address - recent->address >= recent->size) recent = search(address);
    return recent;
  }
  std::map<uint64_t, Mapping>& mappings() { return mappings_; }
  const Mapping* find_mapping(uint64_t address) const;
  // How many of these bytes lie in one mapping, or in none.
  uint64_t unbroken(uint64_t address, uint64_t size) const {
    const Mapping* mapping = find_mapping(address);
    return mapping != nullptr ? std::min(size, mapping->address + mapping->size - address) : size;
  }

  std::vector<const Storage*> host_visible() const;
  const Storage* nearest(uint64_t address) const;
  const FreedAllocation* find_freed(uint64_t address) const;

  uint64_t allocated_bytes() const { return allocated_bytes_; }
  const Garbage& garbage() const { return garbage_; }

 private:
  static constexpr int kGapBits = 20;
  static constexpr size_t kFreesRemembered = 1 << 16;

  struct Range {
    uint64_t begin;
    uint64_t end;
    uint64_t next = begin;
  };

  Storage& place(Range& range, uint64_t size, MemoryType type);
  Storage& insert(uint64_t address, uint64_t size, MemoryType type);
  Storage* search(uint64_t address) const;

  const GlobalMemory* original_ = nullptr;
  std::function<Storage*(Storage&)> mirror_of_;
  std::map<uint64_t, std::unique_ptr<Storage>> storages_;
  mutable std::array<Storage*, 256> recent_{};
  std::deque<FreedAllocation> freed_;
  std::map<uint64_t, Mapping> mappings_;
  Range constants_{kConstantWindow, kConstantWindow + kWindowSize};
  Range variables_{kVariablesBegin, kReservationsBegin};
  Range managed_variables_{kManagedVariablesBegin, kHostVisibleBegin};
  Range device_{kDeviceBegin, kManagedVariablesBegin};
  Range host_visible_{kHostVisibleBegin, kHostVisibleEnd};
  Garbage garbage_{0};
  bool track_definedness_ = false;
  bool fills_with_zeros_ = false;
  uint64_t allocations_ = 0;
  uint64_t allocated_bytes_ = 0;
};

}  // namespace simtcheck::sim
