// Stream capture, and the calls that it forbids.
#pragma once

#include <span>

#include "sim/api/streams.h"

namespace simtcheck::sim::runtime {

struct Capture {
  uint64_t id = 0;
  cudaGraph_t graph = nullptr;
  std::vector<cudaStream_t> streams;  // The first began it.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  const HostThread* thread = nullptr;
  bool invalidated = false;
  bool over = false;
};

void begin_capture(Stream& origin, cudaGraph_t graph, std::span<const cudaGraphNode_t> frontier,
                   cudaStreamCaptureMode mode);
cudaGraph_t end_capture(Stream& origin);
// Takes every stream out of the capture. The pointer is a copy because those streams may hold the last one.
void abandon(std::shared_ptr<Capture> capture);
cudaStreamCaptureStatus capture_status(const Stream& stream);

void capture_work(CapturePoint& point, Work work);
// For a wait where the stream or the event, or both, belong to a capture.
void capture_wait(Stream& stream, const Event& event);
void extend_frontier(CapturePoint& point, std::span<const cudaGraphNode_t> nodes);

void require_valid(const Capture& capture);

// Each of these fails, and invalidates the captures concerned, if the call under way may not be made now.
void forbid_legacy_stream();                   // It would wait for a blocking stream under capture.
void forbid_capture_of(const Stream& stream);  // It cannot become a node.
void forbid_capture_of(const Event& event);
void forbid_any_capture();
void forbid_unsafe_call();  // It acts at once, which only cudaStreamCaptureModeRelaxed allows.

}  // namespace simtcheck::sim::runtime
