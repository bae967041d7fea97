// From a lowered function to its steps, in this order.
#pragma once

#include "sim/decode/graph.h"
#include "sim/decode/kernel_code.h"

namespace simtcheck::sim {

class Dataflow;

// Says more exactly what some instructions do with undefined bits.
void refine_tracking(Graph& graph);

// Fills in Site::spare_lanes.
void mark_spare_lanes(Graph& graph);

// Takes out the computations that give the same result in every block, or in every warp of a block, to run once.
void hoist(Graph& graph);

// Puts a step before each one that uses a register of some wgmma. `count` numbers those registers.
void watch_fragments(Graph& graph, uint32_t& count);

// Orders the blocks as Routine::steps needs, drops unreachable ones and gives each loop one latch.
void lay_out(Graph& graph);

// Fills in what a Site says of its value and its address. The three after it are its parts.
void annotate(Graph& graph, const std::vector<SharedVariable>& shared);
void mark_signals(Graph& graph, const Dataflow& flow);
void mark_swap_loops(Graph& graph, const Dataflow& flow);
void mark_provenance(Graph& graph, const Dataflow& flow, const std::vector<SharedVariable>& shared);

// Gives each value a slot, shared by values that are never live together, and writes the steps.
void assemble(Graph& graph, Routine& routine, const DecodeSettings& settings);

}  // namespace simtcheck::sim
