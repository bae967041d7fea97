// Runs the blocks of one launch on several host threads, where that cannot change the outcome.
//
// Each thread has a machine of its own, with every checker, and runs whole blocks one after another. If no checker has
// anything to say, no block depends on the order of its warps, and no two threads meet on a byte, then every schedule
// gives this result. Otherwise memory is put back, and the launch runs as usual.
#pragma once

#include "sim/exec/machine.h"

namespace simtcheck::sim {

// Unwinds out of a thread's share of a launch.
struct NeedsOneThread {};

// It does not depend on the number of threads, nor on what is being recorded.
bool suits_spreading(const Machine& machine, const Launch& launch);

// The launch has begun, suits, and is ordered with all other work. Either it is over afterwards, or nothing has
// changed.
bool try_to_spread(Context& context, Launch& launch);

}  // namespace simtcheck::sim
