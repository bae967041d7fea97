// In CUDA 13.2, libcu++'s streams, events and devices go to the driver, through cuGetProcAddress. This gives out the
// functions that are served. Any other refuses when it is called.
#include <dlfcn.h>

#include "sim/api/driver/driver.h"

namespace simtcheck::sim::api::driver {
namespace {

EntryPoints all_functions() {
  EntryPoints all;
  for (const auto family : {context_functions, device_functions, event_functions, memory_functions, stream_functions})
    for (const EntryPoint& entry : family()) all.push_back(entry);
  return all;
}

// The newest form of the function that a program of this CUDA version knows.
void* served(std::string_view name, int version) {
  static const EntryPoints functions = all_functions();
  const EntryPoint* newest = nullptr;
  for (const EntryPoint& entry : functions) {
    if (entry.name != name || (entry.since != 0 && entry.since > version)) continue;
    if (!newest || entry.since > newest->since) newest = &entry;
  }
  return newest ? newest->function : nullptr;
}

}  // namespace

SIMTCHECK_EXPORT CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                                              CUdriverProcAddressQueryResult* status) {
  if (!name || !function) return CUDA_ERROR_INVALID_VALUE;
  *function = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ? nullptr : served(name, version);
  if (!*function) *function = dlsym(RTLD_DEFAULT, name);  // The stand-in that refuses.
  set_if_given(status, *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return CUDA_SUCCESS;
}

}  // namespace simtcheck::sim::api::driver
