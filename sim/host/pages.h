#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

#include "sim/host/handles.h"

namespace simtcheck::sim::host {

// Whole pages of the host's memory.
struct Pages {
  static constexpr uint64_t kSize = 4096;

  static Pages round(uint64_t address, uint64_t size) {
    return {address / kSize * kSize, (address + size + kSize - 1) / kSize * kSize};
  }
  static Pages within(uint64_t address, uint64_t size) {
    const uint64_t begin = (address + kSize - 1) / kSize * kSize;
    return {begin, std::max(begin, (address + size) / kSize * kSize)};
  }

  bool holds(uint64_t address) const { return address >= begin && address < end; }
  bool allow(int access) const { return begin == end || mprotect(pointer_to(begin), end - begin, access) == 0; }
  void close() const { allow(PROT_NONE); }
  // A file that was mapped for reading can be registered too.
  void open() const {
    if (!allow(PROT_READ | PROT_WRITE)) allow(PROT_READ);
  }

  uint64_t begin = 0;
  uint64_t end = 0;
};

}  // namespace simtcheck::sim::host
