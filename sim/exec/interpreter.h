#pragma once

#include "sim/exec/machine.h"

namespace simtcheck::sim {

// Gives a warp one turn, and tells the scheduler how it ended.
void run_warp(Context& context, Warp& warp, bool is_new);

// Makes it the context's warp.
void enter_warp(Context& context, Warp& warp);

}  // namespace simtcheck::sim
