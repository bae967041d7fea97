// Kernel launches and their checks.
#pragma once

#include <array>

#include "sim/host/capture.h"

namespace simtcheck::sim::host {

using Dimensions = std::array<uint32_t, 3>;

// `arguments` points to a pointer to each of the kernel's.
KernelWork kernel_work(const Caller& caller, const void* function, const Dimensions& grid, const Dimensions& block,
                       uint64_t dynamic_shared, void* const* arguments);
// Fails if the blocks of a cooperative launch cannot all be resident at once.
void set_cooperative(Process& process, KernelWork& work, bool cooperative);
// Throws Refused for more than one block.
void check_cluster(const Caller& caller, const Dimensions& blocks);

// `make_work` gives the KernelWork. If it fails, so does the stream's capture.
template <class MakeWork>
void launch(const Caller& caller, Stream& on, const MakeWork& make_work) {
  try {
    on.submit(caller, make_work());
  } catch (const Failure& failure) {
    // CUDA 12 turns a bad shape away before the capture hears of it.
    if (on.capturing && failure.error != Error::invalid_configuration) on.capturing->capture->invalidated = true;
    throw;
  }
}

}  // namespace simtcheck::sim::host
