// Copies, memsets and frees, each carried out at once when its stream gets to it.
#pragma once

#include "sim/exec/machine.h"
#include "sim/exec/system.h"

namespace simtcheck::sim {

// Which sides were device memory when the call was made; by now they may have been freed.
struct Sides {
  bool to_device = false;
  bool from_device = false;
};

void run_copy(Machine& machine, const StreamOperation& operation, const Transfer& transfer, Sides sides);
void run_fill(Machine& machine, const StreamOperation& operation, const Transfer& area, uint32_t value,
              uint32_t element);
void run_computation(Machine& machine, const StreamOperation& operation, uint32_t device,
                     const std::function<void(DeviceBytes&)>& function);

void begin_lifetime(Machine& machine, const StreamOperation& operation, uint64_t address);
// A graph's free, which leaves the bytes for its next launch.
void end_lifetime(Machine& machine, const StreamOperation& operation, uint64_t address);
void run_free(Machine& machine, const StreamOperation& operation, uint64_t address);

}  // namespace simtcheck::sim
