// In CUDA 13.2, libcu++'s streams, events and devices go to the driver, through cuGetProcAddress. This serves the
// functions that are the runtime's under another name. Any other refuses when it is called.
#include <dlfcn.h>

#include <cstdio>
#include <map>
#include <string_view>

#include "sim/api/entry.h"
#include "sim/api/h100.h"

namespace simtcheck::sim::runtime {
namespace {

// The one device has one context, which is always current.
cudaError_t get_context(void** context) {
  static char only;
  return host_api("cuCtxGetCurrent", [&] { set_if_given(context, &only); });
}

cudaError_t accept() { return cudaSuccess; }

cudaError_t get_device(int* device, int ordinal) {
  return host_api("cuDeviceGet", [&] {
    require_device(ordinal);
    given(device) = 0;
  });
}

cudaError_t get_name(char* name, int size, int device) {
  return host_api("cuDeviceGetName", [&] {
    require_device(device);
    std::snprintf(&given(name), std::max(size, 0), "%s", h100::kName);
  });
}

cudaError_t get_stream_device(cudaStream_t, int* device) { return get_device(device, 0); }
cudaError_t get_stream_context(cudaStream_t, void** context) { return get_context(context); }

cudaError_t get_stream_contexts(cudaStream_t, void** context, void** green) {
  set_if_given(green, nullptr);
  return get_context(context);
}

cudaError_t copy(void* to, const void* from, size_t size, cudaStream_t on) {
  return cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, on);
}

template <class Function>
void* erased(Function* function) {
  return reinterpret_cast<void*>(function);
}

// The two APIs agree on handles, flags, attributes and error codes.
void* served(std::string_view name, int version) {
  static const std::map<std::string_view, void*> functions{
      {"cuInit", erased(accept)},
      {"cuDriverGetVersion", erased(cudaDriverGetVersion)},
      {"cuDeviceGet", erased(get_device)},
      {"cuDeviceGetCount", erased(cudaGetDeviceCount)},
      {"cuDeviceGetName", erased(get_name)},
      {"cuDeviceGetAttribute", erased(cudaDeviceGetAttribute)},
      {"cuDeviceCanAccessPeer", erased(cudaDeviceCanAccessPeer)},
      {"cuDevicePrimaryCtxRetain", erased(get_context)},
      {"cuDevicePrimaryCtxRelease", erased(accept)},
      {"cuCtxPushCurrent", erased(accept)},
      {"cuCtxPopCurrent", erased(get_context)},
      {"cuCtxGetCurrent", erased(get_context)},
      {"cuCtxGetDevice", erased(cudaGetDevice)},
      {"cuStreamCreateWithPriority", erased(cudaStreamCreateWithPriority)},
      {"cuStreamDestroy", erased(cudaStreamDestroy)},
      {"cuStreamSynchronize", erased(cudaStreamSynchronize)},
      {"cuStreamQuery", erased(cudaStreamQuery)},
      {"cuStreamWaitEvent", erased(cudaStreamWaitEvent)},
      {"cuStreamGetPriority", erased(cudaStreamGetPriority)},
      {"cuStreamGetId", erased(cudaStreamGetId)},
      {"cuStreamGetDevice", erased(get_stream_device)},
      {"cuStreamGetCtx", erased(get_stream_context)},
      {"cuStreamAddCallback", erased(cudaStreamAddCallback)},
      {"cuLaunchHostFunc", erased(cudaLaunchHostFunc)},
      {"cuEventCreate", erased(cudaEventCreateWithFlags)},
      {"cuEventDestroy", erased(cudaEventDestroy)},
      {"cuEventRecord", erased(cudaEventRecord)},
      {"cuEventQuery", erased(cudaEventQuery)},
      {"cuEventSynchronize", erased(cudaEventSynchronize)},
      {"cuEventElapsedTime", erased(cudaEventElapsedTime)},
      {"cuMemcpyAsync", erased(copy)},
      {"cuMemsetD8Async", erased(cudaMemsetAsync)},
      {"cuMemAllocManaged", erased(cudaMallocManaged)},
      {"cuMemAllocHost", erased(cudaMallocHost)},
      {"cuMemFree", erased(cudaFree)},
      {"cuMemFreeHost", erased(cudaFreeHost)},
  };
  if (name == "cuStreamGetCtx" && version >= 12050) return erased(get_stream_contexts);
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cuGetProcAddress_v2(const char* name, void** function, int version, uint64_t flags,
                                                 cudaDriverEntryPointQueryResult* status) {
  if (!name || !function) return cudaErrorInvalidValue;
  *function = flags == cudaEnablePerThreadDefaultStream ? nullptr : served(name, version);
  if (!*function) *function = dlsym(RTLD_DEFAULT, name);  // The stand-in that refuses.
  set_if_given(status, *function ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound);
  return cudaSuccess;
}

}  // namespace simtcheck::sim::runtime
