// Launching kernels, and asking about them.
#include "sim/api/device_attributes.h"
#include "sim/api/driver/driver.h"
#include "sim/api/kernels.h"

namespace simtcheck::sim::api::driver {
namespace {

static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));

std::span<const cudaLaunchAttribute> attributes_of(const CUlaunchConfig& config) {
  return given(reinterpret_cast<const cudaLaunchAttribute*>(config.attrs), config.numAttrs);
}

void launch(const CUlaunchConfig& config, CUfunction function, void** arguments, void** extra) {
  launch_with(attributes_of(config), config.hStream, [&] {
    return host::kernel_work(
        caller(), stream(config.hStream).context, function, {config.gridDimX, config.gridDimY, config.gridDimZ},
        {config.blockDimX, config.blockDimY, config.blockDimZ}, config.sharedMemBytes, arguments_of(arguments, extra));
  });
}

ClusterQuery query_of(const CUlaunchConfig& config) {
  return {attributes_of(config), static_cast<int>(config.blockDimX * config.blockDimY * config.blockDimZ),
          config.sharedMemBytes};
}

}  // namespace

SIMTCHECK_EXPORT CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                         unsigned x, unsigned y, unsigned z, unsigned shared, CUstream on,
                                         void** arguments, void** extra) {
  return serve(__func__, [&] { launch({grid_x, grid_y, grid_z, x, y, z, shared, on}, function, arguments, extra); });
}

SIMTCHECK_EXPORT CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                                    unsigned grid_z, unsigned x, unsigned y, unsigned z,
                                                    unsigned shared, CUstream on, void** arguments) {
  CUlaunchAttribute cooperative{.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}};
  return serve(__func__, [&] {
    launch({grid_x, grid_y, grid_z, x, y, z, shared, on, &cooperative, 1}, function, arguments, nullptr);
  });
}

SIMTCHECK_EXPORT CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                                           void** extra) {
  return serve(__func__, [&] { launch(given(config), function, arguments, extra); });
}

SIMTCHECK_EXPORT CUresult cuFuncGetAttribute(int* value, CUfunction_attribute number, CUfunction function) {
  return serve(__func__, [&] { given(value) = function_attribute(function_of(function), number); });
}

SIMTCHECK_EXPORT CUresult cuKernelGetAttribute(int* value, CUfunction_attribute number, CUkernel kernel,
                                               CUdevice ordinal) {
  return serve(__func__, [&] {
    given(value) = function_attribute(process().registry.function(device(ordinal).primary, kernel), number);
  });
}

SIMTCHECK_EXPORT CUresult cuKernelSetAttribute(CUfunction_attribute number, int value, CUkernel kernel,
                                               CUdevice ordinal) {
  return serve(__func__, [&] { set_on_device(kernel, number, value, ordinal); });
}

SIMTCHECK_EXPORT CUresult cuFuncLoad(CUfunction function) {
  return serve(__func__, [&] { function_of(function).kernel(); });
}

SIMTCHECK_EXPORT CUresult cuFuncIsLoaded(CUfunctionLoadingState* state, CUfunction function) {
  return serve(__func__, [&] {
    given(state) = function_of(function).loaded ? CU_FUNCTION_LOADING_STATE_LOADED : CU_FUNCTION_LOADING_STATE_UNLOADED;
  });
}

// The largest block among those that fill a multiprocessor best.
SIMTCHECK_EXPORT CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction handle,
                                                           CUoccupancyB2DSize shared_for, size_t shared, int limit) {
  return serve(__func__, [&] {
    host::Function& function = function_of(handle);
    const int most = std::min(static_cast<int>(function.max_threads()), limit > 0 ? limit : INT32_MAX);
    int blocks = given(block) = 0;
    for (int threads = most; threads > 0; threads = (threads - 1) / 32 * 32) {
      const int fit = function.blocks_per_multiprocessor(threads, shared_for ? shared_for(threads) : shared);
      if (fit * threads <= blocks * *block) continue;
      blocks = fit;
      *block = threads;
    }
    given(grid) = blocks * attribute(context().device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  });
}

SIMTCHECK_EXPORT CUresult cuOccupancyMaxActiveClusters(int* count, CUfunction function, const CUlaunchConfig* config) {
  return serve(__func__, [&] { given(count) = active_clusters(function_of(function), query_of(given(config))); });
}

SIMTCHECK_EXPORT CUresult cuOccupancyMaxPotentialClusterSize(int* size, CUfunction function,
                                                             const CUlaunchConfig* config) {
  return serve(__func__, [&] { given(size) = potential_cluster_size(function_of(function), query_of(given(config))); });
}

}  // namespace simtcheck::sim::api::driver
