// One run of a proof: under Policy::directed, every strong access is a decision, and the run tells the other ways that
// each could have gone. docs/internals.md has the method.
#pragma once

namespace simtcheck::sim {

struct Machine;

// It must come after the checkers.
void add_director(Machine& machine);

}  // namespace simtcheck::sim
