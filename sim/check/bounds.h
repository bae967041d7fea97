// Rule: an access lies within one live allocation or variable of its state space, and is aligned to its width. A vector
// counts as one access. These describe the access that broke it.
// Blind spots: an overrun from one field or local array into the next, and an index so wild that it lands in another
// allocation.
#pragma once

#include <cstdint>

#include "sim/base/finding.h"
#include "sim/memory/global_memory.h"

namespace simtcheck::sim {

struct BadAccess {
  Location location;
  uint64_t address = 0;  // Generic.
  uint64_t size = 0;
  ptx::Space space = ptx::Space::global;
};

// `nearest` may be null.
Finding out_of_bounds(BadAccess access, const Region* nearest);
Finding misaligned(BadAccess access, const Region& region, uint64_t alignment);
// Out of bounds, or a use after free.
Finding outside_global_memory(BadAccess access, const GlobalMemory& memory);
Finding outside_pool_blocks(BadAccess access, const Storage& pool, uint32_t operation);

}  // namespace simtcheck::sim
