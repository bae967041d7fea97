// Launching kernels, and asking about them.
#include <span>
#include <utility>

#include "sim/api/runtime/parameters.h"
#include "sim/api/runtime/versioned.h"

namespace simtcheck::sim::api::runtime {
namespace {

using host::Function;
using host::KernelWork;

ClusterQuery query_of(const cudaLaunchConfig_t& config) {
  const auto [x, y, z] = config.blockDim;
  return {given(config.attrs, config.numAttrs), static_cast<int>(x * y * z), config.dynamicSmemBytes};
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
    launch_with(given(given(config).attrs, config->numAttrs), config->stream, [&] {
      return kernel_work(function, config->gridDim, config->blockDim, config->dynamicSmemBytes, arguments);
    });
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* handle) {
  return serve(__func__, [&] {
    Function& function = function_of(handle);
    const KernelInfo& info = function.info();
    const auto get = [&](int number) { return function_attribute(function, number); };
    given(attributes) = {info.static_shared,
                         info.constant,
                         info.local,
                         get(0),
                         get(4),
                         get(5),
                         get(6),
                         get(7),
                         get(8),
                         get(9),
                         get(10),
                         get(11),
                         get(12),
                         get(13),
                         get(15),
                         get(14)};
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncSetAttribute(const void* handle, cudaFuncAttribute attribute, int value) {
  return serve(__func__, [&] { set_function_attribute(function_of(handle), attribute, value); });
}

SIMTCHECK_EXPORT cudaError_t cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                                             int value, int ordinal) {
  return serve(__func__, [&] { set_on_device(kernel, attribute, value, ordinal); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncSetCacheConfig(const void* handle, cudaFuncCache) {
  return serve(__func__, [&] { process().registry.function(handle); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncSetSharedMemConfig(const void* handle, cudaSharedMemConfig) {
  return serve(__func__, [&] { function_of(handle); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetName(const char** name, const void* handle) {
  return serve(__func__, [&] { given(name) = process().registry.function(handle).name.c_str(); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetParamCount(const void* handle, size_t* count) {
  return serve(__func__,
               [&] { given(count) = process().registry.function(handle).info().function->parameters.size(); });
}

SIMTCHECK_EXPORT cudaError_t cudaFuncGetParamInfo(const void* handle, size_t index, size_t* offset, size_t* size) {
  return serve(__func__, [&] {
    const Function::Parameter parameter = process().registry.function(handle).parameter(index);
    given(offset) = parameter.offset;
    set_if_given(size, parameter.size);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* host_stub) {
  return serve(__func__,
               [&] { given(kernel) = reinterpret_cast<cudaKernel_t>(&process().registry.function(host_stub)); });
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

SIMTCHECK_EXPORT cudaError_t cudaOccupancyMaxActiveClusters(int* count, const void* handle,
                                                            const cudaLaunchConfig_t* config) {
  return serve(__func__, [&] { given(count) = active_clusters(function_of(handle), query_of(given(config))); });
}

SIMTCHECK_EXPORT cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* handle,
                                                                  const cudaLaunchConfig_t* config) {
  return serve(__func__, [&] { given(size) = potential_cluster_size(function_of(handle), query_of(given(config))); });
}

}  // namespace simtcheck::sim::api::runtime
