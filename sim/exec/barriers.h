// Block barriers: bar.sync, bar.arrive and bar.red, named and counted.
#pragma once

#include "sim/exec/machine.h"

namespace simtcheck::sim {

void reach_barrier(Context& context, Path& path);
// Barriers stop waiting for the threads that have exited.
void barriers_after_exit(Context& context);

inline const BarrierForm& barrier_form(const Step& step) { return *std::get_if<BarrierForm>(&step.info->form); }
uint32_t barrier_of(const Path& path);
bool at_same_barrier(const Path& one, const Path& other);

}  // namespace simtcheck::sim
