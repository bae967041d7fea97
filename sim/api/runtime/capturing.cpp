// Beginning, ending and asking about stream capture.
#include <utility>

#include "sim/api/capture.h"
#include "sim/api/runtime/versioned.h"

namespace simtcheck::sim::runtime {

SIMTCHECK_EXPORT cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api(__func__, [&] { begin_capture(stream(handle), nullptr, {}, mode); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t handle, cudaGraph_t graph,
                                                           const cudaGraphNode_t* after, const cudaGraphEdgeData*,
                                                           size_t count, cudaStreamCaptureMode mode) {
  return api(__func__, [&] {
    require(graph != nullptr);
    begin_capture(stream(handle), graph, given(after, count), mode);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return api(__func__, [&] {
    set_if_given(graph, nullptr);
    set_if_given(graph, end_capture(stream(handle)));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return api(__func__, [&] { given(status) = capture_status(stream(handle)); });
}

SIMTCHECK_EXPORT cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return host_api(__func__, [&] { std::swap(given(mode), host_thread().capture_mode); });
}

cudaError_t get_capture_info(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* graph, const cudaGraphNode_t** after, const cudaGraphEdgeData** edges,
                             size_t* count) {
  return api("cudaStreamGetCaptureInfo", [&] {
    static std::vector<cudaGraphEdgeData> plain_edges;
    const Stream& asked = stream(handle);
    given(status) = capture_status(asked);
    if (*status != cudaStreamCaptureStatusActive) return;
    const auto& [capture, frontier] = *asked.capturing;
    plain_edges.resize(std::max(plain_edges.size(), frontier.size()));
    set_if_given(id, capture->id);
    set_if_given(graph, capture->graph);
    set_if_given(after, frontier.data());
    set_if_given(edges, plain_edges.data());
    set_if_given(count, frontier.size());
  });
}

cudaError_t update_capture_dependencies(cudaStream_t handle, cudaGraphNode_t* after, const cudaGraphEdgeData*,
                                        size_t count, unsigned flags) {
  return api("cudaStreamUpdateCaptureDependencies", [&] {
    auto& point = stream(handle).capturing;
    require(point.has_value(), cudaErrorIllegalState);
    const auto wanted = given(after, count);
    const std::vector nodes(wanted.begin(), wanted.end());  // They may be the frontier's own.
    if (flags == cudaStreamSetCaptureDependencies) point->frontier.clear();
    extend_frontier(*point, nodes);
  });
}

}  // namespace simtcheck::sim::runtime
