// How many blocks an H100 holds at once. Registers are taken never to be the limit: PTX does not say how many it needs.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/base/options.h"
#include "sim/decode/kernel_code.h"

namespace simtcheck::sim {

constexpr uint32_t blocks_that_fit(uint32_t threads, uint64_t shared_bytes) {
  constexpr uint32_t kMaxBlocks = 32;
  constexpr uint32_t kMaxWarps = 64;
  constexpr uint32_t kMaxThreadsInBlock = 1024;
  constexpr uint64_t kSharedBytes = 228 << 10;
  constexpr uint64_t kSharedUnit = 128;
  if (threads == 0 || threads > kMaxThreadsInBlock) return 0;
  const uint32_t warps = (threads + kWarpSize - 1) / kWarpSize;
  return std::min<uint64_t>(
      {kMaxBlocks, kMaxWarps / warps, kSharedBytes / round_up(shared_bytes + kReservedShared, kSharedUnit)});
}
static_assert(blocks_that_fit(32, 48 << 10) == 4 && blocks_that_fit(128, 0) == 16);

// The room on the device, which the blocks of all running kernels share.
class Occupancy {
 public:
  explicit Occupancy(const DeviceShape& device)
      : room_(kMultiprocessor * device.multiprocessors),
        slots_(device.max_resident_blocks != 0 ? device.max_resident_blocks : ~uint32_t{0}) {}

  static uint64_t share(uint32_t blocks_per_multiprocessor) {
    return kMultiprocessor / std::max(blocks_per_multiprocessor, 1U);
  }
  bool fits(uint64_t share) const { return slots_ != 0 && share <= room_; }
  void take(uint64_t share) {
    room_ -= share;
    --slots_;
  }
  void give_back(uint64_t share) {
    room_ += share;
    ++slots_;
  }

 private:
  static constexpr uint64_t kMultiprocessor = 144'403'552'893'600;  // Every number up to 32 divides it.

  uint64_t room_;
  uint32_t slots_;
};

}  // namespace simtcheck::sim
