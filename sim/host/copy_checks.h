// Copies that CUDA accepts, and whose result is undefined.
#pragma once

#include "sim/host/work.h"

namespace simtcheck::sim::host {

// A graph keeps only the addresses of a copy, so note what must stay alive. Other work is left as it is.
void keep_host_pointers(Work& work);

// Reports what is wrong with a copy that is about to be queued. Returns false if it cannot be made.
bool check_copy(Process& process, const CopyWork& copy, const Call& call);

}  // namespace simtcheck::sim::host
