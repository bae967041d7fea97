// Launching kernels, and asking about them.
#include <span>
#include <utility>

#include "sim/api/runtime/parameters.h"
#include "sim/api/runtime/versioned.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::api::runtime {
namespace {

using host::Function;
using host::KernelWork;

Function& function_of(const void* handle) { return process().registry.function(handle); }

void set_attribute(Function& function, cudaFuncAttribute attribute, int value) {
  require(attribute >= cudaFuncAttributeMaxDynamicSharedMemorySize && attribute < cudaFuncAttributeMax);
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    function.set_dynamic_shared_limit(value);
  } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    function.set_carveout(value);
  } else if (attribute >= cudaFuncAttributeRequiredClusterWidth && attribute <= cudaFuncAttributeRequiredClusterDepth &&
             value > 0) {
    host::check_cluster(caller(), {static_cast<uint32_t>(value), 1, 1});
  }
}

}  // namespace

cudaError_t launch(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t on) {
  const bool result_is_dropped = std::exchange(caller().launches_with_chevrons, false);
  std::string why;
  const cudaError_t error = serve("cudaLaunchKernel", [&] {
    try {
      host::launch(caller(), stream(on), [&] { return kernel_work(function, grid, block, shared, arguments); });
    } catch (const host::Failure& failure) {
      why = failure.why;
      throw;
    }
  });
  if (error == cudaSuccess || !result_is_dropped) return error;
  serve_always("cudaLaunchKernel", [&] {
    process().run.unseen_errors().add_launch(caller(), {last_error(), why}, error_name(error));
  });
  return error;
}

cudaError_t launch_cooperative(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t on) {
  const auto make_work = [&] {
    KernelWork work = kernel_work(function, grid, block, shared, arguments);
    host::set_cooperative(process(), work, true);
    return work;
  };
  return serve("cudaLaunchCooperativeKernel", [&] { host::launch(caller(), stream(on), make_work); });
}

cudaError_t launch_extended(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return serve("cudaLaunchKernelExC", [&] {
    require(config && (config->attrs || config->numAttrs == 0));
    const std::span attributes(config->attrs, config->numAttrs);
    host::launch(caller(), stream(config->stream), [&] {
      KernelWork work = kernel_work(function, config->gridDim, config->blockDim, config->dynamicSmemBytes, arguments);
      for (const cudaLaunchAttribute& attribute : attributes) apply_attribute(work, attribute.id, attribute.val);
      return work;
    });
    // These events may fire as late as the kernel's end. Both attributes begin with the event.
    constexpr int kLaunchCompletionEvent = 12;
    for (const cudaLaunchAttribute& attribute : attributes)
      if (attribute.id == cudaLaunchAttributeProgrammaticEvent || attribute.id == kLaunchCompletionEvent)
        stream(config->stream).record(caller(), handle_of(attribute.val.programmaticEvent.event));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* handle) {
  return serve(__func__, [&] {
    Function& function = function_of(handle);
    const KernelInfo& info = function.info();
    given(attributes) = {
        .sharedSizeBytes = info.static_shared,
        .constSizeBytes = info.constant,
        .localSizeBytes = info.local,
        .maxThreadsPerBlock = static_cast<int>(function.max_threads()),
        .numRegs = static_cast<int>(function.registers() != 0 ? function.registers() : host::h100::kRegistersPerThread),
        .ptxVersion = static_cast<int>(info.target),
        .binaryVersion = 90,
        .maxDynamicSharedSizeBytes = static_cast<int>(function.dynamic_shared_limit()),
        .preferredShmemCarveout = function.carveout};
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncSetAttribute(const void* handle, cudaFuncAttribute attribute, int value) {
  return serve(__func__, [&] { set_attribute(function_of(handle), attribute, value); });
}

SIMTCHECK_EXPORT cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                                             int value, int ordinal) {
  return serve(__func__, [&] {
    require_device(ordinal);
    set_attribute(function_of(kernel), attribute, value);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncSetCacheConfig(const void* handle, cudaFuncCache) {
  return serve(__func__, [&] { function_of(handle); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncSetSharedMemConfig(const void* handle, cudaSharedMemConfig) {
  return serve(__func__, [&] { function_of(handle); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetName(const char** name, const void* handle) {
  return serve(__func__, [&] { given(name) = function_of(handle).name.c_str(); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetParamCount(const void* handle, size_t* count) {
  return serve(__func__, [&] { given(count) = function_of(handle).info().function->parameters.size(); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetParamInfo(const void* handle, size_t index, size_t* offset, size_t* size) {
  return serve(__func__, [&] {
    const Function::Parameter parameter = function_of(handle).parameter(index);
    given(offset) = parameter.offset;
    set_if_given(size, parameter.size);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* host_stub) {
  return serve(__func__, [&] { given(kernel) = reinterpret_cast<cudaKernel_t>(&function_of(host_stub)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* host_stub) {
  return serve(__func__, [&] { given(function) = reinterpret_cast<cudaFunction_t>(&function_of(host_stub)); });
}

SIMTCHECK_EXPORT cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* handle, int threads,
                                                                           size_t shared) {
  return serve(__func__, [&] { given(blocks) = function_of(handle).blocks_per_multiprocessor(threads, shared); });
}

SIMTCHECK_EXPORT cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* handle,
                                                                                    int threads, size_t shared,
                                                                                    unsigned) {
  return serve(__func__, [&] { given(blocks) = function_of(handle).blocks_per_multiprocessor(threads, shared); });
}

SIMTCHECK_EXPORT cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared, const void* handle, int blocks,
                                                                       int threads) {
  return serve(__func__, [&] {
    require(blocks > 0);  // This error comes before that of a bad handle.
    given(shared) = function_of(handle).dynamic_shared_for(blocks, threads);
  });
}

}  // namespace simtcheck::sim::api::runtime
