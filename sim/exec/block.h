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

struct Block;

// Its blocks start together, and none is used again until all have ended.
struct Cluster : ClusterIdentity {
  std::vector<Block*> blocks;  // By rank.
  uint32_t live_threads = 0;
  uint32_t awaited_threads = 0;  // By the barrier's current phase.
};

// A launch uses the same Block again for a later index.
struct Block : BlockIdentity {
  Cluster& own_cluster() const { return static_cast<Cluster&>(*cluster); }
  Block& peer(uint32_t its_rank) { return its_rank == rank ? *this : *own_cluster().blocks[its_rank]; }

  Launch* owner = nullptr;
  std::array<uint32_t, 3> coordinates{};
  uint32_t rank = 0;
  uint32_t spare_registers = 0;                  // What setmaxnreg has given up, for each lane.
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
  std::unique_ptr<Attachment> warpgroups;
  std::unique_ptr<Attachment> direction;       // The Director's.
  std::unique_ptr<Attachment> mbarrier_inits;  // The mbarrier checker's.
  std::unique_ptr<Attachment> holders;         // The checker's of who may still be using the shared memory.
  Buffer registers;                            // The block bank, then each warp's frame.
};

}  // namespace simtcheck::sim
