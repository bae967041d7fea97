// setmaxnreg: warps give registers to their block, and wait to take them from it.
#pragma once

#include "sim/exec/context.h"

namespace simtcheck::sim {

// The running warp has exited.
void give_back_registers(Context& context);

}  // namespace simtcheck::sim
