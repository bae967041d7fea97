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
constexpr Agent kCopyAgents = kMaxWarps;          // cp.async
constexpr Agent kBulkAgents = 2 * kMaxWarps;      // cp.async.bulk in a bulk group
constexpr Agent kMbarrierAgents = 3 * kMaxWarps;  // cp.async.bulk: one set of agents for each mbarrier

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
