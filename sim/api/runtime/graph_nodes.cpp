// Adding nodes, and reading and changing their parameters.
#include "sim/api/allocations.h"
#include "sim/api/graph.h"
#include "sim/api/runtime/versioned.h"
#include "sim/api/simulation.h"

namespace simtcheck::sim::runtime {
namespace {

Work work_for(const cudaKernelNodeParams& kernel) {
  if (kernel.extra) refuse_here("kernel node arguments packed in `extra` are not supported: use `kernelParams`");
  return kernel_work(kernel.func, kernel.gridDim, kernel.blockDim, kernel.sharedMemBytes, kernel.kernelParams);
}
Work work_for(const cudaMemcpy3DParms& box) { return copy_work(box); }
Work work_for(const cudaMemsetParams& area) { return fill_work(area); }
Work work_for(const cudaHostNodeParams& host) { return host_work(host); }
Work work_for(cudaGraph_t child) { return child_work(find<Graph>(child)); }
Work record_of(cudaEvent_t event) { return RecordWork{find<Event>(event).handle()}; }
Work wait_on(cudaEvent_t event) { return WaitWork{find<Event>(event).handle()}; }

Work allocation_for(cudaMemAllocNodeParams& request) {
  require(request.bytesize > 0);
  const AllocateWork work = allocate_for_graph(request);
  request.dptr = work.as_given.dptr;
  return work;
}

Work free_of(void* pointer) {
  require(note_of(pointer, {MemoryType::device}).belongs_to_graph);
  return FreeWork{pointer};
}

// Each member of the union begins as the older struct of its kind does.
template <class Older>
Older& as_older(auto& member) {
  return reinterpret_cast<Older&>(member);
}

Work work_for(cudaGraphNodeParams& any) {
  switch (any.type) {
    case cudaGraphNodeTypeKernel:
      return work_for(as_older<cudaKernelNodeParams>(any.kernel));
    case cudaGraphNodeTypeMemcpy:
      return work_for(any.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return work_for(as_older<cudaMemsetParams>(any.memset));
    case cudaGraphNodeTypeHost:
      return work_for(as_older<cudaHostNodeParams>(any.host));
    case cudaGraphNodeTypeGraph:
      return work_for(any.graph.graph);
    case cudaGraphNodeTypeEmpty:
      return EmptyWork{};
    case cudaGraphNodeTypeWaitEvent:
      return wait_on(any.eventWait.event);
    case cudaGraphNodeTypeEventRecord:
      return record_of(any.eventRecord.event);
    case cudaGraphNodeTypeMemAlloc:
      return allocation_for(as_older<cudaMemAllocNodeParams>(any.alloc));
    case cudaGraphNodeTypeMemFree:
      return free_of(any.free.dptr);
    default:
      refuse_here("conditional and external semaphore graph nodes are not supported");
  }
}

void add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count, Work work) {
  require(node != nullptr);
  *node = find<Graph>(graph).add(std::move(work), given(after, count)).handle();
}

void replace(Node& node, Work work) {
  require(node.work.index() == work.index());
  if (auto* launch = std::get_if<KernelWork>(&work); launch && std::get<KernelWork>(node.work).shape.cooperative)
    make_cooperative(*launch);
  node.work = std::move(work);
}

void set(cudaGraphNode_t node, Work work) { replace(find<Node>(node), std::move(work)); }

void set(cudaGraphExec_t exec, cudaGraphNode_t node, Work work) {
  replace(find<GraphExec>(exec).graph->copy_of(node), std::move(work));
}

template <class Type>
Type& work_of(cudaGraphNode_t node) {
  return given(std::get_if<Type>(&find<Node>(node).work));
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                    const cudaGraphNode_t* after, size_t count,
                                                    const cudaKernelNodeParams* kernel) {
  return api(__func__, [&] { add(node, graph, after, count, work_for(given(kernel))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* kernel) {
  return api(__func__, [&] { set(node, work_for(given(kernel))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                              const cudaKernelNodeParams* kernel) {
  return api(__func__, [&] { set(exec, node, work_for(given(kernel))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* kernel) {
  return api(__func__, [&] {
    auto& work = work_of<KernelWork>(node);
    auto& pointers = find<Node>(node).argument_pointers;
    pointers.clear();
    for (auto& argument : work.arguments) pointers.push_back(argument.data());
    const auto& [grid, block, shared, cooperative] = work.shape;
    given(kernel) = {const_cast<void*>(work.as_given), dim3(grid[0], grid[1], grid[2]),
                     dim3(block[0], block[1], block[2]), shared, pointers.data()};
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                                             const cudaLaunchAttributeValue* value) {
  return api(__func__, [&] {
    apply_attribute(work_of<KernelWork>(node), id, given(value));
    find<Node>(node).attributes[id] = *value;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                                             cudaLaunchAttributeValue* value) {
  return api(__func__, [&] {
    const bool cooperative = work_of<KernelWork>(node).shape.cooperative;
    given(value) = find<Node>(node).attributes[id];
    if (id == cudaLaunchAttributeCooperative) value->cooperative = cooperative;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                    const cudaGraphNode_t* after, size_t count,
                                                    const cudaMemcpy3DParms* box) {
  return api(__func__, [&] { add(node, graph, after, count, work_for(given(box))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* box) {
  return api(__func__, [&] { set(node, work_for(given(box))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                              const cudaMemcpy3DParms* box) {
  return api(__func__, [&] { set(exec, node, work_for(given(box))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* box) {
  return api(__func__, [&] { given(box) = work_of<CopyWork>(node).box; });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                                      const cudaGraphNode_t* after, size_t count, void* to,
                                                      const void* from, size_t size, cudaMemcpyKind kind) {
  return api(__func__, [&] { add(node, graph, after, count, copy_work(to, from, size, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from,
                                                            size_t size, cudaMemcpyKind kind) {
  return api(__func__, [&] { set(node, copy_work(to, from, size, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t exec, cudaGraphNode_t node, void* to,
                                                                const void* from, size_t size, cudaMemcpyKind kind) {
  return api(__func__, [&] { set(exec, node, copy_work(to, from, size, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                                            const cudaGraphNode_t* after, size_t count,
                                                            const void* symbol, const void* from, size_t size,
                                                            size_t offset, cudaMemcpyKind kind) {
  return api(__func__, [&] { add(node, graph, after, count, copy_to_symbol(symbol, from, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol,
                                                                  const void* from, size_t size, size_t offset,
                                                                  cudaMemcpyKind kind) {
  return api(__func__, [&] { set(node, copy_to_symbol(symbol, from, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                                      const void* symbol, const void* from, size_t size,
                                                                      size_t offset, cudaMemcpyKind kind) {
  return api(__func__, [&] { set(exec, node, copy_to_symbol(symbol, from, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                                              const cudaGraphNode_t* after, size_t count, void* to,
                                                              const void* symbol, size_t size, size_t offset,
                                                              cudaMemcpyKind kind) {
  return api(__func__, [&] { add(node, graph, after, count, copy_from_symbol(to, symbol, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* to, const void* symbol,
                                                                    size_t size, size_t offset, cudaMemcpyKind kind) {
  return api(__func__, [&] { set(node, copy_from_symbol(to, symbol, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                                        void* to, const void* symbol, size_t size,
                                                                        size_t offset, cudaMemcpyKind kind) {
  return api(__func__, [&] { set(exec, node, copy_from_symbol(to, symbol, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                    const cudaGraphNode_t* after, size_t count,
                                                    const cudaMemsetParams* area) {
  return api(__func__, [&] { add(node, graph, after, count, work_for(given(area))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* area) {
  return api(__func__, [&] { set(node, work_for(given(area))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                              const cudaMemsetParams* area) {
  return api(__func__, [&] { set(exec, node, work_for(given(area))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* area) {
  return api(__func__, [&] { given(area) = work_of<FillWork>(node).area; });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                  const cudaGraphNode_t* after, size_t count,
                                                  const cudaHostNodeParams* host) {
  return api(__func__, [&] { add(node, graph, after, count, work_for(given(host))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* host) {
  return api(__func__, [&] { set(node, work_for(given(host))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                            const cudaHostNodeParams* host) {
  return api(__func__, [&] { set(exec, node, work_for(given(host))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* host) {
  return api(__func__, [&] { given(host) = work_of<HostWork>(node).as_given; });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                        const cudaGraphNode_t* after, size_t count, cudaGraph_t child) {
  return api(__func__, [&] { add(node, graph, after, count, work_for(child)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                                  cudaGraph_t child) {
  return api(__func__, [&] { set(exec, node, work_for(child)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return api(__func__, [&] { given(child) = work_of<ChildWork>(node).graph->handle(); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                   const cudaGraphNode_t* after, size_t count) {
  return api(__func__, [&] { add(node, graph, after, count, EmptyWork{}); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                         const cudaGraphNode_t* after, size_t count,
                                                         cudaEvent_t event) {
  return api(__func__, [&] { add(node, graph, after, count, record_of(event)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return api(__func__, [&] { set(node, record_of(event)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                                  cudaEvent_t event) {
  return api(__func__, [&] { set(exec, node, record_of(event)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return api(__func__, [&] { given(event) = work_of<RecordWork>(node).event; });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                       const cudaGraphNode_t* after, size_t count, cudaEvent_t event) {
  return api(__func__, [&] { add(node, graph, after, count, wait_on(event)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return api(__func__, [&] { set(node, wait_on(event)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                                cudaEvent_t event) {
  return api(__func__, [&] { set(exec, node, wait_on(event)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return api(__func__, [&] { given(event) = work_of<WaitWork>(node).event; });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                      const cudaGraphNode_t* after, size_t count,
                                                      cudaMemAllocNodeParams* request) {
  return api(__func__, [&] { add(node, graph, after, count, allocation_for(given(request))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node, cudaMemAllocNodeParams* request) {
  return api(__func__, [&] { given(request) = work_of<AllocateWork>(node).as_given; });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                                     const cudaGraphNode_t* after, size_t count, void* pointer) {
  return api(__func__, [&] { add(node, graph, after, count, free_of(pointer)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return api(__func__, [&] { given(static_cast<void**>(pointer)) = work_of<FreeWork>(node).pointer; });
}

cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, const cudaGraphEdgeData*,
                     size_t count, cudaGraphNodeParams* any) {
  return api("cudaGraphAddNode", [&] { add(node, graph, after, count, work_for(given(any))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* any) {
  return api(__func__, [&] { set(node, work_for(given(any))); });
}

SIMTCHECK_EXPORT cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t exec, cudaGraphNode_t node,
                                                        cudaGraphNodeParams* any) {
  return api(__func__, [&] { set(exec, node, work_for(given(any))); });
}

}  // namespace simtcheck::sim::runtime
