// Contexts. The only one is the one device's primary context, which is always current and needs no retaining.
#include "sim/api/driver/driver.h"

namespace simtcheck::sim::api::driver {
namespace {

CUresult cuDevicePrimaryCtxRetain(CUcontext* primary, CUdevice) {
  return serve_always(__func__, [&] { set_if_given(primary, lend(context().device.primary)); });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) { return CUDA_SUCCESS; }

CUresult cuCtxPushCurrent(CUcontext) { return CUDA_SUCCESS; }

CUresult cuCtxPopCurrent(CUcontext* popped) {
  return serve_always(__func__, [&] { set_if_given(popped, lend(context())); });
}

CUresult cuCtxGetCurrent(CUcontext* current) {
  return serve_always(__func__, [&] { set_if_given(current, lend(context())); });
}

CUresult cuCtxGetDevice(CUdevice* ordinal) {
  return serve_always(__func__, [&] { given(ordinal) = context().device.ordinal; });
}

}  // namespace

EntryPoints context_functions() {
  return {
      SIMTCHECK_ENTRY_POINT(cuDevicePrimaryCtxRetain), SIMTCHECK_ENTRY_POINT(cuDevicePrimaryCtxRelease),
      SIMTCHECK_ENTRY_POINT(cuCtxPushCurrent),         SIMTCHECK_ENTRY_POINT(cuCtxPopCurrent),
      SIMTCHECK_ENTRY_POINT(cuCtxGetCurrent),          SIMTCHECK_ENTRY_POINT(cuCtxGetDevice),
  };
}

}  // namespace simtcheck::sim::api::driver
