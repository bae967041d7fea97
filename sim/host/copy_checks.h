// Copies that CUDA accepts, and whose result is undefined.
#pragma once

#include <span>

#include "sim/host/caller.h"
#include "sim/host/work.h"

namespace simtcheck::sim::host {

// A graph keeps only the addresses of a copy, so note what must stay alive. Other work is left as it is.
void keep_host_pointers(Work& work);

// Reports what is wrong with a copy that is about to be queued. Returns false if it cannot be made.
bool check_copy(Process& process, const CopyWork& copy, const Call& call);

// The copies of a batch, each of one row, have no order among them.
void check_batch(const Caller& caller, std::span<const CopyWork> copies);

}  // namespace simtcheck::sim::host
