// The cluster's barrier, and addresses in the shared memory of its blocks.
#pragma once

#include "sim/exec/context.h"

namespace simtcheck::sim {

// The barrier stops waiting for lanes of the running warp that have exited.
void leave_cluster(Context& context, LaneMask lanes);

// The same place in the block of that rank. It takes a generic address or a shared one.
uint64_t address_in_rank(const Context& context, uint64_t address, uint32_t rank);

}  // namespace simtcheck::sim
