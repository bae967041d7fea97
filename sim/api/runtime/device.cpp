// Choosing, describing, limiting and resetting the one device.
#include <bit>
#include <cstdio>

#include "sim/api/capture.h"
#include "sim/api/h100.h"
#include "sim/api/runtime/versioned.h"
#include "sim/api/simulation.h"
#include "sim/api/waiting.h"

namespace simtcheck::sim::runtime {
namespace {

constexpr const char* kBusId = "0000:00:00.0";

uint32_t multiprocessors() {
  device();  // Reads the options.
  return simulation().options().device.multiprocessors;
}

size_t& limit_named(cudaLimit limit) {
  require(limit != cudaLimitDevRuntimeSyncDepth && static_cast<size_t>(limit) < context().limits.size(),
          cudaErrorUnsupportedLimit);
  return context().limits[limit];
}

void set_flags(unsigned flags) {
  require(flags <= cudaDeviceMask && std::popcount(flags & cudaDeviceScheduleMask) <= 1);
  context().device_flags = flags;
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaGetDeviceCount(int* count) {
  return host_api(__func__, [&] { given(count) = 1; });
}

SIMTCHECK_EXPORT cudaError_t cudaGetDevice(int* ordinal) {
  return host_api(__func__, [&] { given(ordinal) = 0; });
}

SIMTCHECK_EXPORT cudaError_t cudaSetDevice(int ordinal) {
  return host_api(__func__, [&] { require_device(ordinal); });
}

SIMTCHECK_EXPORT cudaError_t cudaInitDevice(int ordinal, unsigned device_flags, unsigned flags) {
  return api(__func__, [&] {
    require_device(ordinal);
    if (flags & cudaInitDeviceFlagsAreValid) set_flags(device_flags);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaSetValidDevices(int* ordinals, int count) {
  return host_api(__func__, [&] {
    for (const int ordinal : given(ordinals, std::max(count, 0))) require_device(ordinal);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaChooseDevice(int* ordinal, const cudaDeviceProp* wanted) {
  return host_api(__func__, [&] {
    given(wanted);
    given(ordinal) = 0;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api(__func__, [&] { set_flags(flags); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api(__func__, [&] { given(flags) = context().device_flags | cudaDeviceMapHost; });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceSynchronize() {
  return api(__func__, [] {
    forbid_any_capture();
    wait_for(device().clock());
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceReset() {
  return host_api(__func__, [] {
    try {
      if (simulation().sticky_error() == cudaSuccess) wait_for(device().clock());
    } catch (const Failure&) {
      simulation().stop_if_hung();  // Any other fault has been reported, and is no error of this call's.
    }
    simulation().reset_device();
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int ordinal) {
  return host_api(__func__, [&] {
    require_device(ordinal);
    const auto known = h100::attribute(attribute, multiprocessors());
    given(value) = given(known ? &*known : nullptr);
  });
}

cudaError_t get_device_properties(void* properties, int ordinal) {
  return host_api("cudaGetDeviceProperties", [&] {
    require(properties != nullptr);
    require_device(ordinal);
    h100::fill_properties(properties, host_thread().cuda_12, multiprocessors());
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetPCIBusId(char* text, int size, int ordinal) {
  return host_api(__func__, [&] {
    require_device(ordinal);
    require(size > 0 && std::snprintf(&given(text), size, "%s", kBusId) < size);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetByPCIBusId(int* ordinal, const char* text) {
  return host_api(__func__, [&] {
    require(std::string_view(&given(text)) == kBusId, cudaErrorInvalidDevice);
    given(ordinal) = 0;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDriverGetVersion(int* version) {
  return host_api(__func__, [&] { given(version) = std::max(CUDART_VERSION, 13020); });
}

cudaError_t get_runtime_version(int* version) {
  const int major = host_thread().cuda_12 ? 12 : 13;
  const int usual = major == 12 ? 12090 : 13000;
  return host_api("cudaRuntimeGetVersion",
                  [&] { given(version) = CUDART_VERSION / 1000 == major ? CUDART_VERSION : usual; });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api(__func__, [&] { given(value) = limit_named(limit); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  constexpr size_t kLargestStack = 512 << 10;
  return api(__func__, [&] {
    limit_named(limit);
    require(limit != cudaLimitStackSize || value <= kLargestStack);
    require(value <= h100::kMemoryBytes, cudaErrorMemoryAllocation);
    wait_for(device().clock());
    limit_named(limit) = value;
    if (limit == cudaLimitMallocHeapSize) device().set_heap_size(value);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api(__func__, [&] { given(preference) = context().cache_preference; });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api(__func__, [&] { context().cache_preference = preference; });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api(__func__, [&] {
    set_if_given(least, 0);
    set_if_given(greatest, h100::kHighestPriority);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceCanAccessPeer(int* can, int ordinal, int peer) {
  return host_api(__func__, [&] {
    require_device(ordinal | peer);
    given(can) = 0;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  return api(__func__, [&] { return peer == 0 ? cudaErrorPeerAccessUnsupported : cudaErrorInvalidDevice; });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceDisablePeerAccess(int peer) {
  return api(__func__, [&] { return peer == 0 ? cudaErrorPeerAccessNotEnabled : cudaErrorInvalidDevice; });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetSharedMemConfig(cudaSharedMemConfig* config) {
  return api(__func__, [&] { given(config) = cudaSharedMemBankSizeFourByte; });
}

// These tune a cache, a bank width that an H100 does not change, or a profiler. None alters a result.
SIMTCHECK_EXPORT cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) {
  return api(__func__, [] {});
}
SIMTCHECK_EXPORT cudaError_t cudaCtxResetPersistingL2Cache() {
  return api(__func__, [] {});
}
SIMTCHECK_EXPORT cudaError_t cudaProfilerStart() {
  return api(__func__, [] {});
}
SIMTCHECK_EXPORT cudaError_t cudaProfilerStop() {
  return api(__func__, [] {});
}

SIMTCHECK_EXPORT cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

}  // namespace simtcheck::sim::runtime
