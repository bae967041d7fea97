// Shares out the peers of a multi-GPU kernel: block 0 serves the remote ones, and every other block the local ones.
#pragma once

#include "simtcheck/device/detail/arguments.h"
#include "simtcheck/device/detail/launch.cuh"

namespace simtcheck::device {

inline constexpr unsigned kMaxPartitionPeers = 64;

struct PeerFlags {
  uint64_t remote = 0;  // Bit p is set if peer p is remote.
  unsigned peers = 10;  // 1 to 64.
};

struct PeerList {
  unsigned count;
  uint8_t peers[kMaxPartitionPeers];  // Ascending. Entries from `count` on mean nothing.
};

enum class Branches : uint8_t { with, without };

// Lists the peers that `block` serves. The two forms give the same list.
template <Branches kBranches>
__device__ void partition_peers(PeerFlags flags, unsigned block, PeerList& list) {
  const uint64_t served = block == 0 ? flags.remote : ~flags.remote;
  unsigned count = 0;
  for (unsigned peer = 0; peer < flags.peers; ++peer) {
    const unsigned mine = served >> peer & 1;
    if constexpr (kBranches == Branches::with) {
      if (mine != 0) list.peers[count++] = peer;
    } else {
      list.peers[count] = peer;  // The next peer overwrites it, unless the count moves on.
      count += mine;
    }
  }
  list.count = count;
}

struct TimedPeerList {
  PeerList list;
  uint64_t nanoseconds;  // By %globaltimer, whose steps may be longer than one partition.
};

namespace detail {

__device__ inline uint64_t global_nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now) : : "memory");  // The clobber keeps the stores in between.
  return now;
}

template <Branches kBranches>
__global__ void partition_kernel(PeerFlags flags, TimedPeerList* results) {
  const uint64_t start = global_nanoseconds();
  partition_peers<kBranches>(flags, blockIdx.x, results[blockIdx.x].list);
  results[blockIdx.x].nanoseconds = global_nanoseconds() - start;
}

}  // namespace detail

// Runs and times the partition in each of `blocks` blocks, into one result for each.
// Refuses: peers outside 1 to 64, a flag for a peer that does not exist, and a bad grid or pointer.
template <Branches kBranches>
void time_partition(PeerFlags flags, unsigned blocks, TimedPeerList* results, cudaStream_t stream = nullptr) {
  const detail::Arguments arguments("time_partition");
  arguments.require_between("peers", flags.peers, 1, kMaxPartitionPeers);
  arguments.require(flags.remote >> (flags.peers - 1) <= 1, "remote", flags.remote, "must have only ", flags.peers,
                    " bits");
  arguments.require_between("blocks", blocks, 1, detail::kMaxGridBlocks);
  arguments.require_pointer("results", results, alignof(TimedPeerList));
  detail::launch("time_partition: launch", detail::partition_kernel<kBranches>, {static_cast<unsigned>(blocks), 1},
                 stream, flags, results);
}

}  // namespace simtcheck::device
