// Who did something, and when.
#pragma once

#include <cstdint>

#include "sim/base/lanes.h"

namespace simtcheck::sim {

// Numbers every block of a run from 1, a launch at a time, in the order that the launches start.
using BlockId = uint32_t;
constexpr BlockId kNoBlock = 0;

// A block's clock. It ticks when one of the block's threads releases or synchronises after an access.
using Epoch = uint32_t;

// A warp, or the copy engine that works for one. Agent `n` works for warp `n % kMaxWarps`, lane for lane.
using Agent = uint16_t;
constexpr uint32_t kMaxWarps = 32;
constexpr Agent kCopyAgents = kMaxWarps;         // cp.async
constexpr Agent kBulkAgents = 2 * kMaxWarps;     // The writes of cp.async.bulk in a bulk group
constexpr Agent kBulkReaders = 3 * kMaxWarps;    // Its reads, which can be waited for apart
constexpr Agent kProductAgents = 4 * kMaxWarps;  // wgmma

// These make no accesses. To know of one is to know of a fence after the accesses of the agent that it mirrors.
constexpr Agent kInitMirrors = 5 * kMaxWarps;  // fence.mbarrier_init
// A proxy fence mirrors the agents below kBulkAgents, and after them comes one for a block's floor.
constexpr Agent kMirroredFloor = kBulkAgents;
constexpr Agent kMirrorSize = 3 * kMaxWarps;
constexpr Agent kSharedMirror = 6 * kMaxWarps;
constexpr Agent kGlobalMirror = kSharedMirror + kMirrorSize;
constexpr Agent kReleasedMapMirror = kGlobalMirror + kMirrorSize;
constexpr Agent kAcquiredMapMirror = kReleasedMapMirror + kMirrorSize;

constexpr Agent kMbarrierAgents = kAcquiredMapMirror + kMirrorSize;  // One set for each mbarrier that copies signal.

constexpr uint32_t kWarpgroupSize = 4;  // In warps.

struct Stamp {
  BlockId block = 0;
  Epoch epoch = 0;
  LaneMask lanes = 0;
  Agent agent = 0;

  uint32_t warp() const { return agent % kMaxWarps; }
  bool is_copy() const { return agent >= kMaxWarps; }
};

// Everything that `lanes` of an agent did before an epoch.
struct Mark {
  uint32_t agent = 0;
  LaneMask lanes = 0;
  Epoch before = 0;
  bool operator==(const Mark&) const = default;
};

}  // namespace simtcheck::sim
