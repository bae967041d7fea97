// The other names of the runtime's functions: those of one CUDA version, and those that nvcc calls when the default
// stream is per thread.
#include "sim/api/forward.h"
#include "sim/api/runtime/versioned.h"

namespace simtcheck::sim::api::runtime {

extern "C" cudaError_t cudaStreamGetDevice(cudaStream_t, int*);
extern "C" cudaError_t cudaLaunchHostFunc_v2(cudaStream_t, cudaHostFn_t, void*, unsigned);

namespace {

// CUDA 12's signatures: a device where 13 has a location, no edge data, and the index of a failed copy.

cudaMemLocation location_of(int ordinal) {
  return {ordinal == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, ordinal};
}
cudaError_t prefetch_12(const void* pointer, size_t size, int ordinal, cudaStream_t on) {
  return prefetch(pointer, size, location_of(ordinal), 0, on);
}
cudaError_t advise_12(const void* pointer, size_t size, cudaMemoryAdvise advice, int ordinal) {
  return advise(pointer, size, advice, location_of(ordinal));
}
cudaError_t copy_batch_12(void* const* to, const void* const* from, const size_t* sizes, size_t count,
                          const void* hints, const size_t* hint_starts, size_t hint_count, size_t* failed,
                          cudaStream_t on) {
  set_if_given(failed, SIZE_MAX);
  return copy_batch(to, from, sizes, count, hints, hint_starts, hint_count, on);
}
cudaError_t get_capture_info_11(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id) {
  return get_capture_info(handle, status, id, nullptr, nullptr, nullptr, nullptr);
}
cudaError_t get_capture_info_12(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                cudaGraph_t* graph, const cudaGraphNode_t** after, size_t* count) {
  return get_capture_info(handle, status, id, graph, after, nullptr, count);
}
cudaError_t update_capture_dependencies_12(cudaStream_t handle, cudaGraphNode_t* after, size_t count, unsigned flags) {
  return update_capture_dependencies(handle, after, nullptr, count, flags);
}
template <auto List>
cudaError_t list_12(cudaGraphNode_t node, cudaGraphNode_t* nodes, size_t* count) {
  return List(node, nodes, nullptr, count);
}
template <auto Change>
cudaError_t change_12(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return Change(graph, from, to, nullptr, count);
}
cudaError_t get_edges_12(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, size_t* count) {
  return get_edges(graph, from, to, nullptr, count);
}
cudaError_t add_node_12(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                        cudaGraphNodeParams* any) {
  return add_node(node, graph, after, nullptr, count, any);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
// Names are only ever pasted or quoted, since some are macros in CUDA 12's headers.
#define FORWARD(symbol, function, arity, version, per_thread)                  \
  SIMTCHECK_EXPORT cudaError_t symbol(SIMTCHECK_PARAMETERS(function, arity)) { \
    const CalledAs called({per_thread, version == 12});                        \
    return function(SIMTCHECK_ARGUMENTS(arity));                               \
  }
#define BIND(symbol, name, function, arity, version, per_thread) \
  FORWARD(symbol, function, arity, version, per_thread)          \
  __asm__(".symver " #symbol ", " name "libcudart.so." #version);

// 13's is the default version of a name that both have.
#define IN_12(name, function, arity) BIND(simtcheck_abi_12_##name, #name "@", function, arity, 12, false)
#define IN_13(name, function, arity) BIND(simtcheck_abi_13_##name, #name "@@", function, arity, 13, false)
#define STREAM_IN_12(name, function, arity)                            \
  BIND(simtcheck_abi_12_##name, #name "@", function, arity, 12, false) \
  BIND(simtcheck_abi_12_##name##_ptsz, #name "_ptsz@", function, arity, 12, true)
#define STREAM_IN_13(name, function, arity)                             \
  BIND(simtcheck_abi_13_##name, #name "@@", function, arity, 13, false) \
  BIND(simtcheck_abi_13_##name##_ptsz, #name "_ptsz@@", function, arity, 13, true)
#define PER_THREAD(name, suffix, arity) FORWARD(name##suffix, name, arity, 13, true)

// clang-format off
IN_13(cudaGetDeviceProperties, get_device_properties, 2)
IN_12(cudaGetDeviceProperties, get_device_properties, 2)
IN_12(cudaGetDeviceProperties_v2, get_device_properties, 2)
IN_13(cudaRuntimeGetVersion, get_runtime_version, 1)
IN_12(cudaRuntimeGetVersion, get_runtime_version, 1)
STREAM_IN_13(cudaGetDriverEntryPoint, get_driver_entry_point, 4)
STREAM_IN_12(cudaGetDriverEntryPoint, get_driver_entry_point, 4)
IN_12(cudaEventElapsedTime_v2, cudaEventElapsedTime, 3)
IN_12(cudaThreadSynchronize, cudaDeviceSynchronize, 0)
IN_12(cudaThreadExit, cudaDeviceReset, 0)
IN_12(cudaThreadGetLimit, cudaDeviceGetLimit, 2)
IN_12(cudaThreadSetLimit, cudaDeviceSetLimit, 2)
IN_12(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig, 1)
IN_12(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig, 1)

IN_13(cudaMemAdvise, advise, 4)
IN_12(cudaMemAdvise, advise_12, 4)
IN_12(cudaMemAdvise_v2, advise, 4)
STREAM_IN_13(cudaMemPrefetchAsync, prefetch, 5)
STREAM_IN_12(cudaMemPrefetchAsync, prefetch_12, 4)
STREAM_IN_12(cudaMemPrefetchAsync_v2, prefetch, 5)
STREAM_IN_13(cudaMemcpyBatchAsync, copy_batch, 8)
STREAM_IN_12(cudaMemcpyBatchAsync, copy_batch_12, 9)

STREAM_IN_13(__cudaLaunchKernel, launch, 6)
STREAM_IN_12(__cudaLaunchKernel, launch, 6)
STREAM_IN_13(cudaLaunchKernel, launch, 6)
STREAM_IN_12(cudaLaunchKernel, launch, 6)
STREAM_IN_13(cudaLaunchCooperativeKernel, launch_cooperative, 6)
STREAM_IN_12(cudaLaunchCooperativeKernel, launch_cooperative, 6)
STREAM_IN_13(cudaLaunchKernelExC, launch_extended, 3)
STREAM_IN_12(cudaLaunchKernelExC, launch_extended, 3)

STREAM_IN_13(cudaStreamGetCaptureInfo, get_capture_info, 7)
STREAM_IN_12(cudaStreamGetCaptureInfo, get_capture_info_11, 3)
STREAM_IN_12(cudaStreamGetCaptureInfo_v2, get_capture_info_12, 6)
STREAM_IN_12(cudaStreamGetCaptureInfo_v3, get_capture_info, 7)
STREAM_IN_13(cudaStreamUpdateCaptureDependencies, update_capture_dependencies, 5)
STREAM_IN_12(cudaStreamUpdateCaptureDependencies, update_capture_dependencies_12, 4)
STREAM_IN_12(cudaStreamUpdateCaptureDependencies_v2, update_capture_dependencies, 5)

IN_13(cudaGraphNodeGetDependencies, get_dependencies, 4)
IN_12(cudaGraphNodeGetDependencies, list_12<get_dependencies>, 3)
IN_12(cudaGraphNodeGetDependencies_v2, get_dependencies, 4)
IN_13(cudaGraphNodeGetDependentNodes, get_dependents, 4)
IN_12(cudaGraphNodeGetDependentNodes, list_12<get_dependents>, 3)
IN_12(cudaGraphNodeGetDependentNodes_v2, get_dependents, 4)
IN_13(cudaGraphGetEdges, get_edges, 5)
IN_12(cudaGraphGetEdges, get_edges_12, 4)
IN_12(cudaGraphGetEdges_v2, get_edges, 5)
IN_13(cudaGraphAddDependencies, add_dependencies, 5)
IN_12(cudaGraphAddDependencies, change_12<add_dependencies>, 4)
IN_12(cudaGraphAddDependencies_v2, add_dependencies, 5)
IN_13(cudaGraphRemoveDependencies, remove_dependencies, 5)
IN_12(cudaGraphRemoveDependencies, change_12<remove_dependencies>, 4)
IN_12(cudaGraphRemoveDependencies_v2, remove_dependencies, 5)
IN_13(cudaGraphAddNode, add_node, 6)
IN_12(cudaGraphAddNode, add_node_12, 5)
IN_12(cudaGraphAddNode_v2, add_node, 6)

PER_THREAD(cudaMemcpy, _ptds, 4)
PER_THREAD(cudaMemcpy2D, _ptds, 7)
PER_THREAD(cudaMemcpy3D, _ptds, 1)
PER_THREAD(cudaMemcpy3DPeer, _ptds, 1)
PER_THREAD(cudaMemcpyToSymbol, _ptds, 5)
PER_THREAD(cudaMemcpyFromSymbol, _ptds, 5)
PER_THREAD(cudaMemset, _ptds, 3)
PER_THREAD(cudaMemset2D, _ptds, 5)
PER_THREAD(cudaMemset3D, _ptds, 3)
PER_THREAD(cudaMemcpyToArray, _ptds, 6)
PER_THREAD(cudaMemcpyFromArray, _ptds, 6)
PER_THREAD(cudaMemcpy2DToArray, _ptds, 8)
PER_THREAD(cudaMemcpy2DFromArray, _ptds, 8)
PER_THREAD(cudaMemcpy2DArrayToArray, _ptds, 9)
PER_THREAD(cudaMemcpyToArrayAsync, _ptsz, 7)
PER_THREAD(cudaMemcpyFromArrayAsync, _ptsz, 7)
PER_THREAD(cudaMemcpy2DToArrayAsync, _ptsz, 9)
PER_THREAD(cudaMemcpy2DFromArrayAsync, _ptsz, 9)
PER_THREAD(cudaMemcpyAsync, _ptsz, 5)
PER_THREAD(cudaMemcpy2DAsync, _ptsz, 8)
PER_THREAD(cudaMemcpy3DAsync, _ptsz, 2)
PER_THREAD(cudaMemcpy3DPeerAsync, _ptsz, 2)
PER_THREAD(cudaMemcpyToSymbolAsync, _ptsz, 6)
PER_THREAD(cudaMemcpyFromSymbolAsync, _ptsz, 6)
PER_THREAD(cudaMemsetAsync, _ptsz, 4)
PER_THREAD(cudaMemset2DAsync, _ptsz, 6)
PER_THREAD(cudaMemset3DAsync, _ptsz, 4)
PER_THREAD(cudaMallocAsync, _ptsz, 3)
PER_THREAD(cudaMallocFromPoolAsync, _ptsz, 4)
PER_THREAD(cudaFreeAsync, _ptsz, 2)
PER_THREAD(cudaEventRecord, _ptsz, 2)
PER_THREAD(cudaEventRecordWithFlags, _ptsz, 3)
PER_THREAD(cudaGraphInstantiateWithParams, _ptsz, 3)
PER_THREAD(cudaGraphLaunch, _ptsz, 2)
PER_THREAD(cudaGraphUpload, _ptsz, 2)
PER_THREAD(cudaLaunchHostFunc, _ptsz, 3)
PER_THREAD(cudaLaunchHostFunc_v2, _ptsz, 4)
PER_THREAD(cudaStreamAddCallback, _ptsz, 4)
PER_THREAD(cudaStreamAttachMemAsync, _ptsz, 4)
PER_THREAD(cudaStreamBeginCapture, _ptsz, 2)
PER_THREAD(cudaStreamBeginCaptureToGraph, _ptsz, 6)
PER_THREAD(cudaStreamCopyAttributes, _ptsz, 2)
PER_THREAD(cudaStreamEndCapture, _ptsz, 2)
PER_THREAD(cudaStreamGetAttribute, _ptsz, 3)
PER_THREAD(cudaStreamGetDevice, _ptsz, 2)
PER_THREAD(cudaStreamGetFlags, _ptsz, 2)
PER_THREAD(cudaStreamGetId, _ptsz, 2)
PER_THREAD(cudaStreamGetPriority, _ptsz, 2)
PER_THREAD(cudaStreamIsCapturing, _ptsz, 2)
PER_THREAD(cudaStreamQuery, _ptsz, 1)
PER_THREAD(cudaStreamSetAttribute, _ptsz, 3)
PER_THREAD(cudaStreamSynchronize, _ptsz, 1)
PER_THREAD(cudaStreamWaitEvent, _ptsz, 3)
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace simtcheck::sim::api::runtime
