#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/base/events.h"
#include "sim/exec/warp.h"

namespace simtcheck::sim {

class Launch;

constexpr uint32_t kBarriers = 16;

// The phase that a barrier is in. The masks have a bit for each warp.
struct Barrier {
  uint32_t arrived = 0;
  uint32_t waiting = 0;
  uint32_t threads = 0;  // How many it expects; 0 is all that have not exited.
  uint32_t arrivals = 0;
  uint32_t votes_for = 0;
  uint32_t voters = 0;
  const Step* first = nullptr;  // The first arrival.
  uint32_t first_thread = 0;
};

// A launch uses the same Block again for a later index.
struct Block : BlockIdentity {
  Launch* owner = nullptr;
  std::array<uint32_t, 3> coordinates{};
  uint32_t live_warps = 0;                       // A bit for each.
  uint32_t barriers_used = 0;                    // Likewise.
  uint64_t unrest = 0;                           // Counts the times that a warp turned out not to be spinning.
  uint32_t place = 0;                            // See Occupancy.
  bool has_waited = false;                       // For the kernels that its launch may overlap.
  bool has_signalled = false;                    // That the next launch may start.
  uint32_t idlers = 0;                           // A bit for each warp that parked for the whole block.
  std::vector<std::unique_ptr<Storage>> shared;  // By the kernel's numbering.
  std::vector<Warp> warps;
  std::array<Barrier, kBarriers> barriers;
  std::unique_ptr<Attachment> departures;  // The barrier checker's.
  Buffer registers;                        // The block bank, then each warp's frame.
};

}  // namespace simtcheck::sim
