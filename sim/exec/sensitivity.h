// What a kernel's code alone shows of how much its schedule matters.
#pragma once

#include "sim/decode/kernel_code.h"

namespace simtcheck::sim {

// It has something by which a thread could wait for another block, or hand data to one.
bool blocks_may_talk(const KernelCode& code);

// No thread can see when another runs, unless they race. The race checker finds that under any schedule.
bool order_cannot_matter(const KernelCode& code);

// The order of warps may change how many instructions they run, though not what they compute.
bool order_may_change_counts(const KernelCode& code);

}  // namespace simtcheck::sim
