#pragma once

#include "sim/base/outcome.h"
#include "sim/host/modules.h"

namespace simtcheck::sim::host {

// For coverage. It reads the PTX apart from any that runs, since loading would move the variables of later code.
std::vector<CompiledFunction> compiled_functions(const Library& library);

}  // namespace simtcheck::sim::host
