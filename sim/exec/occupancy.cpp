#include "sim/exec/occupancy.h"

#include <algorithm>

#include "sim/decode/kernel_code.h"

namespace simtcheck::sim {
namespace {

constexpr uint32_t kMostBlocks = 32;
constexpr uint32_t kMostWarps = 64;
constexpr uint64_t kSharedBytes = 228 << 10;
constexpr uint64_t kWhole = 144'403'552'893'600;  // Every number up to 32 divides it.

uint32_t warps_of(const BlockNeeds& needs) { return (needs.threads + kWarpSize - 1) / kWarpSize; }
uint64_t shared_of(const BlockNeeds& needs) { return round_up(needs.shared_bytes + kReservedShared, 128); }

}  // namespace

// Each quarter of a multiprocessor has registers of its own, and gives them to warps in lots of 256.
uint32_t warps_that_fit(uint32_t registers) {
  constexpr uint32_t kInQuarter = 16384;
  if (registers == 0) return kMostWarps;
  return std::min<uint64_t>(kMostWarps, 4 * (kInQuarter / round_up(uint64_t{registers} * kWarpSize, 256)));
}

uint32_t blocks_that_fit(const BlockNeeds& needs) {
  constexpr uint32_t kMostThreadsInBlock = 1024;
  if (needs.threads == 0 || needs.threads > kMostThreadsInBlock) return 0;
  return std::min<uint64_t>(
      {kMostBlocks, warps_that_fit(needs.registers) / warps_of(needs), kSharedBytes / shared_of(needs)});
}

Occupancy::Occupancy(const DeviceShape& device, bool pooled)
    : pooled_(pooled),
      free_(pooled ? 1 : device.multiprocessors,
            pooled ? Room{kWhole * device.multiprocessors} : Room{kMostBlocks, kMostWarps, kSharedBytes, kWhole}),
      slots_(device.max_resident_blocks != 0 ? device.max_resident_blocks : ~uint32_t{0}) {}

Occupancy::Room Occupancy::room_for(const BlockNeeds& needs) const {
  if (pooled_) return {kWhole / std::max(blocks_that_fit(needs), 1U)};
  return {1, warps_of(needs), shared_of(needs),
          warps_of(needs) * (kWhole / std::max(warps_that_fit(needs.registers), 1U))};
}

uint64_t Occupancy::count_fitting(const Room& wanted) const {
  uint64_t count = 0;
  for (const Room& free : free_) {
    uint64_t here = slots_;
    for (size_t part = 0; part < wanted.size(); ++part)
      here = wanted[part] != 0 ? std::min(here, free[part] / wanted[part]) : here;
    count += here;
  }
  return std::min<uint64_t>(count, slots_);
}

void Occupancy::take(uint32_t place, const Room& room) {
  for (size_t part = 0; part < room.size(); ++part) free_[place][part] -= room[part];
  --slots_;
  next_ = after(place);
}

void Occupancy::give_back(uint32_t place, const Room& room) {
  for (size_t part = 0; part < room.size(); ++part) free_[place][part] += room[part];
  ++slots_;
}

}  // namespace simtcheck::sim
