// Turns the interpreter's counts for each step into coverage and a profile.
#pragma once

#include "sim/base/outcome.h"
#include "sim/decode/kernel_code.h"

namespace simtcheck::sim {

void clear_counts(const KernelCode& code);
void add_coverage(const KernelCode& code, std::vector<CoveredBlock>& coverage);
void add_instruction_counts(const KernelCode& code, std::vector<ProfiledLine>& profile);

}  // namespace simtcheck::sim
