// Choosing, describing, limiting and resetting devices.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdio>

#include "sim/api/device_attributes.h"
#include "sim/api/runtime/versioned.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::api::runtime {
namespace {

namespace h100 = host::h100;

std::string bus_id(int ordinal) { return fmt::format("0000:{:02X}:00.0", ordinal); }

void set_flags(host::Context& of, unsigned flags) {
  require(flags <= cudaDeviceMask && std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  of.flags = flags;
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaGetDeviceCount(int* count) {
  return serve_always(__func__, [&] { given(count) = process().device_count(); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetDevice(int* ordinal) {
  return serve_always(__func__, [&] { given(ordinal) = caller().current() ? context().device.ordinal : 0; });
}

SIMTCHECK_EXPORT cudaError_t cudaSetDevice(int ordinal) {
  return serve_always(__func__, [&] {
    caller().make_current(device(ordinal).primary);
    context();
  });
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
    require(size > 0 && std::snprintf(&given(text), size, "%s", bus_id(ordinal).c_str()) < size);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetByPCIBusId(int* ordinal, const char* text) {
  return serve_always(__func__, [&] {
    int found = 0;
    while (bus_id(device(found).ordinal) != &given(text)) ++found;
    given(ordinal) = found;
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
    given(can) = ordinal != peer ? 1 : 0;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr attribute, int ordinal, int peer) {
  return serve_always(__func__, [&] {
    require(&device(ordinal) != &device(peer), Error::invalid_device);
    given(value) =
        attribute > cudaDevP2PAttrPerformanceRank && attribute <= cudaDevP2PAttrCudaArrayAccessSupported ? 1 : 0;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  return serve(__func__, [&] {
    require(flags == 0);
    context().set_peer(device(peer).primary, true);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return serve(__func__, [&] { context().set_peer(device(peer).primary, false); });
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
