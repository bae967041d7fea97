// Choosing, describing, limiting and resetting devices.
#include <algorithm>
#include <bit>
#include <cstdio>
#include <string_view>

#include "sim/api/device_attributes.h"
#include "sim/api/runtime/versioned.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::api::runtime {
namespace {

namespace h100 = host::h100;

void set_flags(host::Context& of, unsigned flags) {
  require(flags <= cudaDeviceMask && std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  of.flags = flags;
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaGetDeviceCount(int* count) {
  return serve_always(__func__, [&] { given(count) = process().device_count(); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetDevice(int* ordinal) {
  return serve_always(__func__, [&] { given(ordinal) = context().device.ordinal; });
}

SIMTCHECK_EXPORT cudaError_t cudaSetDevice(int ordinal) {
  return serve_always(__func__, [&] { caller().make_current(device(ordinal).primary); });
}

SIMTCHECK_EXPORT cudaError_t cudaInitDevice(int ordinal, unsigned device_flags, unsigned flags) {
  return serve(__func__, [&] {
    host::Context& primary = device(ordinal).primary;
    if (flags & cudaInitDeviceFlagsAreValid) set_flags(primary, device_flags);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaSetValidDevices(int* ordinals, int count) {
  return serve_always(__func__, [&] {
    for (const int ordinal : given(ordinals, std::max(count, 0))) require_device(ordinal);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaChooseDevice(int* ordinal, const cudaDeviceProp* wanted) {
  return serve_always(__func__, [&] {
    given(wanted);
    given(ordinal) = 0;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return serve(__func__, [&] { set_flags(context(), flags); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return serve(__func__, [&] { given(flags) = context().flags | cudaDeviceMapHost; });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceSynchronize() {
  return serve(__func__, [] { context().synchronize(); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceReset() {
  return serve_always(__func__, [] { process().reset(context().device); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr number, int ordinal) {
  return serve_always(__func__, [&] { given(value) = attribute(device(ordinal), number); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int ordinal) {
  return serve_always(__func__, [&] {
    require_device(ordinal);
    require(size > 0 && std::snprintf(&given(text), size, "%s", h100::kBusId) < size);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetByPCIBusId(int* ordinal, const char* text) {
  return serve_always(__func__, [&] {
    require(std::string_view(&given(text)) == h100::kBusId, Error::invalid_device);
    given(ordinal) = 0;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDriverGetVersion(int* version) {
  return serve_always(__func__, [&] { given(version) = driver_version(); });
}

cudaError_t get_runtime_version(int* version) {
  const int major = caller().dialect.cuda_12 ? 12 : 13;
  const int usual = major == 12 ? 12090 : 13000;
  return serve_always("cudaRuntimeGetVersion",
                      [&] { given(version) = CUDART_VERSION / 1000 == major ? CUDART_VERSION : usual; });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return serve(__func__, [&] { given(value) = context().limit(limit_of(limit)); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return serve(__func__, [&] { context().set_limit(limit_of(limit), value); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return serve(__func__, [&] { given(preference) = static_cast<cudaFuncCache>(context().cache_preference); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return serve(__func__, [&] { context().cache_preference = preference; });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return serve(__func__, [&] {
    set_if_given(least, 0);
    set_if_given(greatest, h100::kHighestPriority);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceCanAccessPeer(int* can, int ordinal, int peer) {
  return serve_always(__func__, [&] {
    require_device(ordinal);
    require_device(peer);
    given(can) = 0;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  return serve(__func__, [&] {
    require_device(peer);
    return Error::peer_access_unsupported;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return serve(__func__, [&] {
    require_device(peer);
    return Error::peer_access_not_enabled;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return serve(__func__, [&] { given(config) = cudaSharedMemBankSizeFourByte; });
}

// These tune a cache, a bank width that an H100 does not change, or a profiler. None alters a result.
SIMTCHECK_EXPORT cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) {
  return serve(__func__, [] {});
}
SIMTCHECK_EXPORT cudaError_t cudaCtxResetPersistingL2Cache() {
  return serve(__func__, [] {});
}
SIMTCHECK_EXPORT cudaError_t cudaProfilerStart() {
  return serve(__func__, [] {});
}
SIMTCHECK_EXPORT cudaError_t cudaProfilerStop() {
  return serve(__func__, [] {});
}

SIMTCHECK_EXPORT cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

}  // namespace simtcheck::sim::api::runtime
