// Launching kernels, and asking about them.
#include <span>

#include "sim/api/capture.h"
#include "sim/api/h100.h"
#include "sim/api/modules.h"
#include "sim/api/runtime/versioned.h"
#include "sim/api/simulation.h"

namespace simtcheck::sim::runtime {
namespace {

template <class MakeWork>
void launch_on(cudaStream_t handle, const MakeWork& make_work) {
  Stream& on = stream(handle);
  try {
    on.submit(make_work());
  } catch (const Failure& failure) {
    // CUDA 12 turns a bad shape away before the capture hears of it.
    if (on.capturing && failure.error != cudaErrorInvalidConfiguration) on.capturing->capture->invalidated = true;
    throw;
  }
}

void set_attribute(Function& function, cudaFuncAttribute attribute, int value) {
  require(attribute >= cudaFuncAttributeMaxDynamicSharedMemorySize && attribute < cudaFuncAttributeMax);
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    require(value >= 0 &&
            int64_t{value} + device().info(function.kernel()).static_shared <= h100::kSharedPerBlockOptIn);
    function.chosen_shared_limit = value;
  } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    require(value >= -1 && value <= 100);
    function.carveout = value;
  } else if (attribute >= cudaFuncAttributeRequiredClusterWidth && attribute <= cudaFuncAttributeRequiredClusterDepth &&
             value > 1) {
    refuse_here("thread block clusters are not supported");
  }
}

int blocks_per_multiprocessor(const void* handle, int threads, size_t shared) {
  Function& function = registry().function(handle);
  require(threads > 0);
  if (threads > static_cast<int>(h100::kThreadsPerBlock) || shared > function.dynamic_shared_limit()) return 0;
  return static_cast<int>(device().blocks_per_multiprocessor(function.kernel(), threads, shared));
}

const std::vector<ptx::Variable>& parameters_of(const void* handle) {
  return device().info(registry().function(handle).kernel()).function->parameters;
}

}  // namespace

cudaError_t launch(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t on) {
  return api("cudaLaunchKernel",
             [&] { launch_on(on, [&] { return kernel_work(function, grid, block, shared, arguments); }); });
}

cudaError_t launch_cooperative(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t on) {
  const auto make_work = [&] {
    KernelWork work = kernel_work(function, grid, block, shared, arguments);
    make_cooperative(work);
    return work;
  };
  return api("cudaLaunchCooperativeKernel", [&] { launch_on(on, make_work); });
}

cudaError_t launch_extended(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return api("cudaLaunchKernelExC", [&] {
    require(config && (config->attrs || config->numAttrs == 0));
    const std::span attributes(config->attrs, config->numAttrs);
    launch_on(config->stream, [&] {
      KernelWork work = kernel_work(function, config->gridDim, config->blockDim, config->dynamicSmemBytes, arguments);
      for (const cudaLaunchAttribute& attribute : attributes) apply_attribute(work, attribute.id, attribute.val);
      return work;
    });
    // These events may fire as late as the kernel's end. Both attributes begin with the event.
    constexpr int kLaunchCompletionEvent = 12;
    for (const cudaLaunchAttribute& attribute : attributes)
      if (attribute.id == cudaLaunchAttributeProgrammaticEvent || attribute.id == kLaunchCompletionEvent)
        stream(config->stream).record(attribute.val.programmaticEvent.event);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* handle) {
  constexpr uint32_t kRegisters = 32;  // Only ptxas knows. This many never limit occupancy.
  return api(__func__, [&] {
    Function& function = registry().function(handle);
    const KernelInfo& info = device().info(function.kernel());
    given(attributes) = {.sharedSizeBytes = info.static_shared,
                         .constSizeBytes = info.constant,
                         .localSizeBytes = info.local,
                         .maxThreadsPerBlock = static_cast<int>(function.max_threads()),
                         .numRegs = kRegisters,
                         .ptxVersion = static_cast<int>(info.target),
                         .binaryVersion = 90,
                         .maxDynamicSharedSizeBytes = static_cast<int>(function.dynamic_shared_limit()),
                         .preferredShmemCarveout = function.carveout};
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncSetAttribute(const void* handle, cudaFuncAttribute attribute, int value) {
  return api(__func__, [&] { set_attribute(registry().function(handle), attribute, value); });
}

SIMTCHECK_EXPORT cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                                             int value, int ordinal) {
  return api(__func__, [&] {
    require_device(ordinal);
    set_attribute(registry().function(kernel), attribute, value);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncSetCacheConfig(const void* handle, cudaFuncCache) {
  return api(__func__, [&] { registry().function(handle); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncSetSharedMemConfig(const void* handle, cudaSharedMemConfig) {
  return api(__func__, [&] { registry().function(handle); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetName(const char** name, const void* handle) {
  return api(__func__, [&] { given(name) = registry().function(handle).name.c_str(); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetParamCount(const void* handle, size_t* count) {
  return api(__func__, [&] { given(count) = parameters_of(handle).size(); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetParamInfo(const void* handle, size_t index, size_t* offset, size_t* size) {
  return api(__func__, [&] {
    const auto& parameters = parameters_of(handle);
    require(index < parameters.size());
    size_t end = 0;
    for (const ptx::Variable& parameter : std::span(parameters).first(index + 1))
      end = (end + parameter.alignment - 1) / parameter.alignment * parameter.alignment + parameter.size;
    given(offset) = end - parameters[index].size;
    set_if_given(size, parameters[index].size);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* host_stub) {
  return api(__func__, [&] { given(kernel) = reinterpret_cast<cudaKernel_t>(&registry().function(host_stub)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* host_stub) {
  return api(__func__, [&] { given(function) = reinterpret_cast<cudaFunction_t>(&registry().function(host_stub)); });
}

SIMTCHECK_EXPORT cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* handle, int threads,
                                                                           size_t shared) {
  return api(__func__, [&] { given(blocks) = blocks_per_multiprocessor(handle, threads, shared); });
}

SIMTCHECK_EXPORT cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* handle,
                                                                                    int threads, size_t shared,
                                                                                    unsigned) {
  return api(__func__, [&] { given(blocks) = blocks_per_multiprocessor(handle, threads, shared); });
}

SIMTCHECK_EXPORT cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, const void* handle, int blocks,
                                                                       int threads) {
  return api(__func__, [&] {
    require(blocks > 0 && blocks <= blocks_per_multiprocessor(handle, threads, 0));
    Function& function = registry().function(handle);
    const uint32_t share = h100::kSharedPerMultiprocessor / blocks - device().info(function.kernel()).static_shared;
    given(shared) = std::min(share, function.dynamic_shared_limit());
  });
}

}  // namespace simtcheck::sim::runtime
