// A quick proof that the accesses to a shared region since the last block barrier have no race.
//
// It holds while each word stays with one thread, passes between lanes only across a full __syncwarp, or is only read,
// or only used atomically. Most shared-memory code is like that. A failed proof says nothing: the shadow then decides.
#pragma once

#include <optional>
#include <vector>

#include "sim/check/race/tape.h"

namespace simtcheck::sim::race {

class Claims {
 public:
  // Starts a new proof, for accesses from `floor` on.
  void restart(Epoch floor, uint64_t region_size);
  // `warp_floor` is the epoch of the warp's last full __syncwarp, or any earlier one.
  bool extend(const Scattered& entry, Epoch warp_floor);
  bool extend(const Regular& entry, Epoch warp_floor);

 private:
  // What one access claims, less its lane, and the claims that are older than its warp's last __syncwarp.
  struct Bid {
    uint32_t of_warp;
    uint32_t synchronised;
  };

  std::optional<Bid> bid_of(const Access& access, Epoch warp_floor);
  template <class Entry>
  bool extend_by_lanes(const Entry& entry, LaneMask lanes, const Bid& bid);
  bool extend_octet(int64_t offset, int first_lane, const Bid& bid);

  std::vector<uint32_t> claims_;  // One for each word.
  // Times go on from proof to proof, so that nothing needs clearing.
  uint32_t start_ = 0;
  uint32_t latest_ = 0;
  Epoch floor_ = 0;
};

}  // namespace simtcheck::sim::race
