// Launches that throw for their own failure, and never for an earlier call's.
#pragma once

#include <cuda_runtime.h>

#include <type_traits>

#include "simtcheck/device/error.h"

namespace simtcheck::device::detail {

// Waits until the stream's earlier work is complete and visible, then lets the next kernel be set up. Every thread of
// a kernel started by launch_early must call this before it touches global memory. Such a kernel must not read
// through __restrict__ or __ldg either: the compiler may move those loads above the wait.
__device__ inline void await_earlier_work() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

struct LaunchShape {
  unsigned blocks = 1;
  unsigned threads = 1;
  size_t shared_bytes = 0;
};

template <class... Parameters>
void launch(const char* name, void (*kernel)(Parameters...), LaunchShape shape, cudaStream_t stream,
            std::type_identity_t<Parameters>... arguments) {
  const cudaLaunchConfig_t config{
      .gridDim = shape.blocks, .blockDim = shape.threads, .dynamicSmemBytes = shape.shared_bytes, .stream = stream};
  check_launch(cudaLaunchKernelEx(&config, kernel, arguments...), name);
}

// Programmatic dependent launch: the kernel is set up while the one before it on its stream still runs. That saves
// about a microsecond a launch, which is most of the time that a small reduction takes.
template <class... Parameters>
void launch_early(const char* name, void (*kernel)(Parameters...), LaunchShape shape, cudaStream_t stream,
                  std::type_identity_t<Parameters>... arguments) {
  // Code compiled for an older card has no wait in it, even when it runs on a newer one.
  cudaFuncAttributes compiled{};
  check_cuda(cudaFuncGetAttributes(&compiled, kernel), name);
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = shape.blocks,
                                  .blockDim = shape.threads,
                                  .dynamicSmemBytes = shape.shared_bytes,
                                  .stream = stream,
                                  .attrs = &early,
                                  .numAttrs = compiled.ptxVersion >= 90 ? 1U : 0U};
  check_launch(cudaLaunchKernelEx(&config, kernel, arguments...), name);
}

}  // namespace simtcheck::device::detail
