// The functions whose name, parameters or errors differ between CUDA 12 and 13, with 13's parameters.
// aliases.cpp exports them to each.
#pragma once

#include "sim/api/runtime/runtime.h"

namespace simtcheck::sim::api::runtime {

cudaError_t get_device_properties(void* properties, int ordinal);
cudaError_t get_runtime_version(int* version);
cudaError_t get_driver_entry_point(const char* name, void** function, unsigned long long flags,
                                   cudaDriverEntryPointQueryResult* status);

cudaError_t prefetch(const void* pointer, size_t size, cudaMemLocation to, unsigned flags, cudaStream_t on);
cudaError_t advise(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location);
cudaError_t copy_batch(void* const* to, const void* const* from, const size_t* sizes, size_t count, const void* hints,
                       const size_t* hint_starts, size_t hint_count, cudaStream_t on);

cudaError_t launch(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared, cudaStream_t on);
cudaError_t launch_cooperative(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t on);
cudaError_t launch_extended(const cudaLaunchConfig_t* config, const void* function, void** arguments);

cudaError_t get_capture_info(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* graph, const cudaGraphNode_t** after, const cudaGraphEdgeData** edges,
                             size_t* count);
cudaError_t update_capture_dependencies(cudaStream_t handle, cudaGraphNode_t* after, const cudaGraphEdgeData* edges,
                                        size_t count, unsigned flags);

cudaError_t get_dependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges, size_t* count);
cudaError_t get_dependents(cudaGraphNode_t node, cudaGraphNode_t* nodes, cudaGraphEdgeData* edges, size_t* count);
cudaError_t get_edges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to, cudaGraphEdgeData* edges,
                      size_t* count);
cudaError_t add_dependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                             const cudaGraphEdgeData* edges, size_t count);
cudaError_t remove_dependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                const cudaGraphEdgeData* edges, size_t count);
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                     const cudaGraphEdgeData* edges, size_t count, cudaGraphNodeParams* any);

}  // namespace simtcheck::sim::api::runtime
