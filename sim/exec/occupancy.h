// How many blocks an H100 holds at once, and on which multiprocessors.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/base/options.h"

namespace simtcheck::sim {

struct BlockNeeds {
  uint32_t threads = 0;
  uint64_t shared_bytes = 0;
  uint32_t registers = 0;  // For each thread. 0 if only ptxas could tell.
};

// On one multiprocessor.
uint32_t warps_that_fit(uint32_t registers);
uint32_t blocks_that_fit(const BlockNeeds& needs);

// The room on the device, which the blocks of all running kernels share.
class Occupancy {
 public:
  using Room = std::array<uint64_t, 4>;  // Blocks, warps, shared memory and registers.

  // A `pooled` device is one large multiprocessor, as schedules of version 1 expect.
  Occupancy(const DeviceShape& device, bool pooled);

  Room room_for(const BlockNeeds& needs) const;

  // Blocks go round the multiprocessors, as on the hardware, so a few small ones take a little of many.
  std::optional<uint32_t> find(const Room& wanted) const {
    for (uint32_t tried = 0, place = next_; tried < free_.size() && slots_ != 0; ++tried, place = after(place)) {
      const Room& free = free_[place];
      if (wanted[0] <= free[0] && wanted[1] <= free[1] && wanted[2] <= free[2] && wanted[3] <= free[3]) return place;
    }
    return std::nullopt;
  }

  uint64_t count_fitting(const Room& wanted) const;
  bool has_room_for(const Room& wanted, uint32_t blocks) const {
    return blocks == 1 ? find(wanted).has_value() : count_fitting(wanted) >= blocks;
  }

  void take(uint32_t place, const Room& room);
  void give_back(uint32_t place, const Room& room);
  void go_round_from_the_first() { next_ = 0; }

 private:
  uint32_t after(uint32_t place) const { return place + 1 < free_.size() ? place + 1 : 0; }

  bool pooled_;
  std::vector<Room> free_;
  uint32_t slots_;
  uint32_t next_ = 0;
};

}  // namespace simtcheck::sim
