// From a lowered function to its steps, in this order.
#pragma once

#include "sim/decode/graph.h"

namespace simtcheck::sim {

// A shift that is stored whole is a multiplication or a division. Any other may be packing or unpacking bytes, which
// leaves undefined data a mere copy.
void mark_arithmetic_shifts(Graph& graph);

// Takes out the computations that give the same result in every block, or in every warp of a block, to run once.
void hoist(Graph& graph);

// Orders the blocks as Routine::steps needs, drops unreachable ones and gives each loop one latch.
void lay_out(Graph& graph);

// Gives each value a slot, shared by values that are never live together, and writes the steps.
void assemble(Graph& graph, Routine& routine, Binder bind);

}  // namespace simtcheck::sim
