// Streams and host functions.
#include "sim/api/driver/driver.h"

namespace simtcheck::sim::api::driver {
namespace {

CUresult cuStreamCreateWithPriority(CUstream* handle, unsigned flags, int priority) {
  return serve(__func__, [&] {
    require(handle != nullptr);
    *handle = lend(context().create<host::Stream>(blocking_of(flags), priority));
  });
}

CUresult cuStreamDestroy(CUstream handle) {
  return serve(__func__, [&] { host::destroy(find<host::Stream>(handle)); });
}

CUresult cuStreamSynchronize(CUstream handle) {
  return serve(__func__, [&] { stream(handle).synchronize(caller()); });
}

CUresult cuStreamQuery(CUstream handle) {
  return serve(__func__, [&] { return readiness(stream(handle).query(caller())); });
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  return serve(__func__, [&] {
    const host::EventUse use = event_use_of(flags);
    stream(handle).wait(caller(), handle_of(event), use);
  });
}

CUresult cuStreamGetPriority(CUstream handle, int* priority) {
  return serve(__func__, [&] { given(priority) = stream(handle).priority; });
}

CUresult cuStreamGetId(CUstream handle, unsigned long long* id) {
  return serve(__func__, [&] { given(id) = stream(handle).id(); });
}

// While there is one context, every stream is the current one's.
CUresult cuStreamGetDevice(CUstream, CUdevice* ordinal) {
  return serve_always(__func__, [&] { given(ordinal) = context().device.ordinal; });
}

CUresult cuStreamGetCtx(CUstream, CUcontext* owner) {
  return serve_always(__func__, [&] { set_if_given(owner, lend(context())); });
}

CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext* owner, CUgreenCtx* green) {
  set_if_given(green, nullptr);
  return driver::cuStreamGetCtx(handle, owner);
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void* data, unsigned flags) {
  return serve("cudaStreamAddCallback", [&] {
    require(callback && flags == 0);
    stream(handle).add_callback(caller(), [=] { callback(handle, CUDA_SUCCESS, data); });
  });
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void* data) {
  return serve("cudaLaunchHostFunc", [&] {
    stream(handle).submit(caller(), host::host_work(process(), {function, data}));
  });
}

}  // namespace

EntryPoints stream_functions() {
  return {
      SIMTCHECK_ENTRY_POINT(cuStreamCreateWithPriority),
      SIMTCHECK_ENTRY_POINT(cuStreamDestroy),
      SIMTCHECK_ENTRY_POINT(cuStreamSynchronize),
      SIMTCHECK_ENTRY_POINT(cuStreamQuery),
      SIMTCHECK_ENTRY_POINT(cuStreamWaitEvent),
      SIMTCHECK_ENTRY_POINT(cuStreamGetPriority),
      SIMTCHECK_ENTRY_POINT(cuStreamGetId),
      SIMTCHECK_ENTRY_POINT(cuStreamGetCtx),
      SIMTCHECK_ENTRY_POINT(cuStreamAddCallback),
      SIMTCHECK_ENTRY_POINT(cuLaunchHostFunc),
      // The oldest cuda.h that builds the simulator lacks these two.
      entry_point("cuStreamGetCtx", cuStreamGetCtx_v2, 12050),
      entry_point("cuStreamGetDevice", cuStreamGetDevice),
  };
}

}  // namespace simtcheck::sim::api::driver
