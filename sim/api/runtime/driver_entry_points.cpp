// The runtime's way to the driver's functions.
#include "sim/api/errors.h"
#include "sim/api/runtime/versioned.h"

namespace simtcheck::sim::api::runtime {
namespace {

// The two APIs number their flags and results alike.
cudaError_t look_up(const char* name, void** function, unsigned version, unsigned long long flags, void* status,
                    bool per_thread) {
  return serve_always("cudaGetDriverEntryPoint", [&] {
    require(flags <= cudaEnablePerThreadDefaultStream);
    if (flags == cudaEnableDefault && per_thread) flags = cudaEnablePerThreadDefaultStream;
    require(cuGetProcAddress_v2(name, function, static_cast<int>(version), flags,
                                static_cast<CUdriverProcAddressQueryResult*>(status)) == CUDA_SUCCESS);
  });
}

}  // namespace

// It goes by the version of the runtime that the program was built for.
cudaError_t get_driver_entry_point(const char* name, void** function, unsigned long long flags,
                                   cudaDriverEntryPointQueryResult* status) {
  const host::Dialect& dialect = caller().dialect;
  return look_up(name, function, dialect.cuda_12 ? 12090 : 13000, flags, status, dialect.per_thread_default);
}

SIMTCHECK_EXPORT cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                                              unsigned long long flags,
                                                              cudaDriverEntryPointQueryResult* status) {
  return look_up(name, function, version, flags, status, false);
}

SIMTCHECK_EXPORT cudaError_t cudaGetDriverEntryPointByVersion_ptsz(const char* name, void** function, unsigned version,
                                                                   unsigned long long flags,
                                                                   cudaDriverEntryPointQueryResult* status) {
  return look_up(name, function, version, flags, status, true);
}

}  // namespace simtcheck::sim::api::runtime
