// What some device code would cost on an H100.
#pragma once

#include <cstdint>

namespace simtcheck {

struct Counts {
  uint64_t instructions = 0;  // By warps.
  uint64_t idle_lanes = 0;
  uint64_t shared_requests = 0;
  uint64_t bank_conflicts = 0;  // Passes over the banks beyond the fewest that the access's width needs.
  uint64_t global_requests = 0;
  uint64_t global_sectors = 0;
  uint64_t lane_loads = 0;   // From shared or global memory, by threads.
  uint64_t lane_stores = 0;  // Atomics count as both.
};

}  // namespace simtcheck
