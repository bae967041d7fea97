#pragma once

#include <cstddef>
#include <functional>

namespace simtcheck::runner {

// Those that this process may use, which under Slurm or in a container are fewer than the machine has.
unsigned usable_cores();

// Calls `work` for 0 to count - 1. After an exception, no more calls start, and it is thrown here.
void in_parallel(size_t count, size_t jobs, const std::function<void(size_t)>& work);

}  // namespace simtcheck::runner
