// Contexts.
#include "sim/api/driver/driver.h"

namespace simtcheck::sim::api::driver {
namespace {

void create(CUcontext* handle, unsigned flags, CUdevice ordinal, bool shares_device_out) {
  if (shares_device_out) caller().refuse("contexts with a share of the device are not supported");
  require(handle != nullptr);
  host::Context& made = process().create_context(device(ordinal));
  made.flags = flags;
  caller().push(made);
  *handle = lend(made);
}

}  // namespace

SIMTCHECK_EXPORT CUresult cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice ordinal) {
  return serve(__func__, [&] { create(handle, flags, ordinal, false); });
}

SIMTCHECK_EXPORT CUresult cuCtxCreate_v3(CUcontext* handle, CUexecAffinityParam*, int count, unsigned flags,
                                         CUdevice ordinal) {
  return serve(__func__, [&] { create(handle, flags, ordinal, count != 0); });
}

#if CUDA_VERSION >= 12050
SIMTCHECK_EXPORT CUresult cuCtxCreate_v4(CUcontext* handle, CUctxCreateParams* share, unsigned flags,
                                         CUdevice ordinal) {
  return serve(__func__, [&] {
    create(handle, flags, ordinal, share && (share->numExecAffinityParams != 0 || share->cigParams));
  });
}
#endif

SIMTCHECK_EXPORT CUresult cuCtxDestroy_v2(CUcontext handle) {
  return serve_always(__func__, [&] {
    auto& gone = find<host::Context>(handle);
    process().destroy(gone);
    if (caller().current() == &gone) caller().pop();
  });
}

SIMTCHECK_EXPORT CUresult cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice ordinal) {
  return serve_always(__func__, [&] {
    host::Device& owner = device(ordinal);
    given(handle) = lend(owner.primary);
    owner.primary.is_active = true;
    ++owner.retained;
  });
}

SIMTCHECK_EXPORT CUresult cuDevicePrimaryCtxRelease_v2(CUdevice ordinal) {
  return serve_always(__func__, [&] {
    host::Device& owner = device(ordinal);
    require(owner.retained > 0, Error::invalid_context);
    if (--owner.retained == 0 && !owner.primary.serves_runtime) process().reset_alone(owner);
  });
}

SIMTCHECK_EXPORT CUresult cuDevicePrimaryCtxReset_v2(CUdevice ordinal) {
  return serve_always(__func__, [&] { process().reset(device(ordinal)); });
}

SIMTCHECK_EXPORT CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice ordinal, unsigned flags) {
  return serve(__func__, [&] { device(ordinal).primary.flags = flags; });
}

SIMTCHECK_EXPORT CUresult cuDevicePrimaryCtxGetState(CUdevice ordinal, unsigned* flags, int* is_active) {
  return serve_always(__func__, [&] {
    given(flags) = device(ordinal).primary.flags;
    given(is_active) = device(ordinal).primary.is_active ? 1 : 0;
  });
}

SIMTCHECK_EXPORT CUresult cuCtxPushCurrent_v2(CUcontext handle) {
  return serve_always(__func__, [&] { caller().push(find<host::Context>(handle)); });
}

SIMTCHECK_EXPORT CUresult cuCtxPopCurrent_v2(CUcontext* popped) {
  return serve_always(__func__, [&] { set_if_given(popped, lend(caller().pop())); });
}

SIMTCHECK_EXPORT CUresult cuCtxSetCurrent(CUcontext handle) {
  return serve_always(__func__, [&] {
    if (handle) return caller().make_current(context_of(handle));
    if (caller().current()) caller().pop();
  });
}

SIMTCHECK_EXPORT CUresult cuCtxGetCurrent(CUcontext* handle) {
  return serve_always(__func__,
                      [&] { given(handle) = lend(caller().current() ? caller().current()->handle() : Handle::none); });
}

SIMTCHECK_EXPORT CUresult cuCtxGetDevice(CUdevice* ordinal) {
  return serve_always(__func__, [&] { given(ordinal) = context().device.ordinal; });
}

SIMTCHECK_EXPORT CUresult cuCtxGetDevice_v2(CUdevice* ordinal, CUcontext handle) {
  return serve_always(__func__, [&] { given(ordinal) = context_of(handle).device.ordinal; });
}

SIMTCHECK_EXPORT CUresult cuCtxSynchronize_v2(CUcontext handle) {
  return serve(__func__, [&] { context_of(handle).synchronize(); });
}

SIMTCHECK_EXPORT CUresult cuCtxGetId(CUcontext handle, unsigned long long* id) {
  return serve_always(__func__, [&] { given(id) = context_of(handle).id(); });
}

SIMTCHECK_EXPORT CUresult cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  return serve_always(__func__, [&] {
    context_of(handle);
    given(version) = 3020;
  });
}

SIMTCHECK_EXPORT CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return serve(__func__, [&] {
    require(flags == 0);
    context().set_peer(find<host::Context>(peer), true);
  });
}

SIMTCHECK_EXPORT CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return serve(__func__, [&] { context().set_peer(find<host::Context>(peer), false); });
}

SIMTCHECK_EXPORT CUresult cuStreamGetCtx(CUstream handle, CUcontext* owner) {
  return serve_always(__func__, [&] { given(owner) = lend(stream(handle).context); });
}

SIMTCHECK_EXPORT CUresult cuStreamGetCtx_v2(CUstream handle, CUcontext* owner, CUgreenCtx* green) {
  set_if_given(green, nullptr);
  return serve_always(__func__, [&] { set_if_given(owner, lend(stream(handle).context)); });
}

}  // namespace simtcheck::sim::api::driver
