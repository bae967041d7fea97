// Plants one small fault in parsed PTX. A mutant is a change to a source line: it applies to every instruction of
// that line that it fits, in every template instance and unrolled copy.
#pragma once

#include <string_view>
#include <vector>

#include "sim/base/outcome.h"
#include "sim/ptx/syntax.h"

namespace simtcheck::sim {

// Each id comes once. It reads "/src/queue.cu:31:drop-fence", or without line information "kernel@120:drop-fence".
std::vector<Mutant> list_mutants(const ptx::Module& module, const ptx::Function& function, const ptx::Body& body);

// False if the mutant is not in this function.
bool apply_mutant(std::string_view id, const ptx::Module& module, const ptx::Function& function, ptx::Body& body);

}  // namespace simtcheck::sim
