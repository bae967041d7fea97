// Brings together the lanes of a shuffle, vote, match, redux, __syncwarp or matrix instruction.
#pragma once

#include "sim/exec/machine.h"

namespace simtcheck::sim {

// The common case: `active` needs no other lane, and has no mask that is wrong.
bool is_whole(const Context& context, const Step& step, LaneMask active);
void run_collective(Context& context, const Step& step, LaneMask active);

// Runs the collectives of the running warp for which all lanes have now come.
void complete_collectives(Context& context);
// All that a path at a collective waits for.
LaneMask awaited_lanes(const Warp& warp, const Path& path);

}  // namespace simtcheck::sim
