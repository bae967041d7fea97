#pragma once

#include "sim/base/outcome.h"

namespace simtcheck::sim {

// False if the source statement plainly lacks the operator that the mutant changes: then the instruction is the
// compiler's own, such as a shift that unpacks a struct. True if the source cannot be read.
bool is_written(const Mutant& mutant);

}  // namespace simtcheck::sim
