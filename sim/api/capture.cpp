#include "sim/api/capture.h"

#include <set>

#include "sim/api/graph.h"
#include "sim/api/simulation.h"

namespace simtcheck::sim::runtime {
namespace {

[[noreturn]] void invalidate(Capture& capture, cudaError_t error) {
  capture.invalidated = true;
  throw Failure{error};
}

template <class Predicate>
void invalidate_those(const Predicate& concerned, cudaError_t error) {
  bool any = false;
  for (const auto& capture : context().captures)
    if (concerned(*capture)) any = capture->invalidated = true;
  require(!any, error);
}

bool has_blocking_stream(const Capture& capture) {
  return std::ranges::any_of(capture.streams, [](cudaStream_t handle) {
    const auto* member = find_or_null<Stream>(handle);
    return member && member->is_blocking();
  });
}

// True if the origin comes after all that the other streams captured.
bool is_joined(const Capture& capture, const CapturePoint& origin) {
  std::set<cudaGraphNode_t> reached;
  for (std::vector<cudaGraphNode_t> open = origin.frontier; !open.empty();) {
    const auto* node = find_or_null<Node>(open.back());
    open.pop_back();
    if (!node || !reached.insert(node->handle()).second) continue;
    for (const Node* dependency : node->after) open.push_back(dependency->handle());
  }
  return std::ranges::all_of(capture.streams, [&](cudaStream_t handle) {
    const auto* member = find_or_null<Stream>(handle);
    return !member ||
           std::ranges::all_of(member->capturing->frontier, [&](auto node) { return reached.contains(node); });
  });
}

}  // namespace

void require_valid(const Capture& capture) { require(!capture.invalidated, cudaErrorStreamCaptureInvalidated); }

void begin_capture(Stream& origin, cudaGraph_t graph, std::span<const cudaGraphNode_t> frontier,
                   cudaStreamCaptureMode mode) {
  require(mode >= cudaStreamCaptureModeGlobal && mode <= cudaStreamCaptureModeRelaxed);
  require(!origin.is_legacy(), cudaErrorStreamCaptureUnsupported);
  require(!origin.capturing, cudaErrorIllegalState);
  Graph& target = graph ? find<Graph>(graph) : create<Graph>();
  for (cudaGraphNode_t node : frontier) target.member(node);
  const auto capture =
      std::make_shared<Capture>(Capture{Object().id(), target.handle(), {origin.handle()}, mode, &host_thread()});
  context().captures.push_back(capture);
  origin.capturing = {capture, {frontier.begin(), frontier.end()}};
}

void abandon(std::shared_ptr<Capture> capture) {  // NOLINT(performance-unnecessary-value-param)
  for (cudaStream_t handle : capture->streams)
    if (auto* member = find_or_null<Stream>(handle)) member->capturing.reset();
  capture->over = true;
  std::erase(context().captures, capture);
}

cudaGraph_t end_capture(Stream& origin) {
  require(origin.capturing.has_value(), cudaErrorIllegalState);
  const std::shared_ptr<Capture> capture = origin.capturing->capture;
  if (capture->streams.front() != origin.handle()) invalidate(*capture, cudaErrorStreamCaptureUnmatched);
  const bool right_thread = capture->mode == cudaStreamCaptureModeRelaxed || capture->thread == &host_thread();
  const bool joined = is_joined(*capture, *origin.capturing);
  abandon(capture);
  require(right_thread, cudaErrorStreamCaptureWrongThread);
  require_valid(*capture);
  require(joined, cudaErrorStreamCaptureUnjoined);
  return capture->graph;
}

cudaStreamCaptureStatus capture_status(const Stream& stream) {
  if (stream.is_legacy()) {
    require(std::ranges::none_of(context().captures, [](const auto& capture) { return has_blocking_stream(*capture); }),
            cudaErrorStreamCaptureImplicit);
  }
  if (!stream.capturing) return cudaStreamCaptureStatusNone;
  return stream.capturing->capture->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

void capture_work(CapturePoint& point, Work work) {
  require_valid(*point.capture);
  point.frontier = {find<Graph>(point.capture->graph).add(std::move(work), point.frontier).handle()};
}

void extend_frontier(CapturePoint& point, std::span<const cudaGraphNode_t> nodes) {
  for (cudaGraphNode_t node : nodes) {
    find<Graph>(point.capture->graph).member(node);
    if (std::ranges::count(point.frontier, node) == 0) point.frontier.push_back(node);
  }
}

void capture_wait(Stream& stream, const Event& event) {
  if (!event.captured) {
    if (!event.clock.empty()) invalidate(*stream.capturing->capture, cudaErrorStreamCaptureIsolation);
    return;
  }
  const std::shared_ptr<Capture>& capture = event.captured->capture;
  require(!capture->over);
  require_valid(*capture);
  if (stream.is_legacy()) invalidate(*capture, cudaErrorStreamCaptureImplicit);
  if (!stream.capturing) {
    stream.capturing = {capture, {}};
    capture->streams.push_back(stream.handle());
  }
  if (stream.capturing->capture != capture) invalidate(*capture, cudaErrorStreamCaptureMerge);
  extend_frontier(*stream.capturing, event.captured->frontier);
}

void forbid_legacy_stream() { invalidate_those(has_blocking_stream, cudaErrorStreamCaptureImplicit); }

void forbid_capture_of(const Stream& stream) {
  if (stream.capturing) invalidate(*stream.capturing->capture, cudaErrorStreamCaptureUnsupported);
  if (stream.is_legacy()) forbid_legacy_stream();
}

void forbid_capture_of(const Event& event) {
  if (!event.captured) return;
  require(!event.captured->capture->over);
  invalidate(*event.captured->capture, cudaErrorCapturedEvent);
}

void forbid_any_capture() {
  invalidate_those([](const Capture&) { return true; }, cudaErrorStreamCaptureUnsupported);
}

void forbid_unsafe_call() {
  const HostThread& thread = host_thread();
  if (thread.capture_mode == cudaStreamCaptureModeRelaxed) return;
  const auto concerned = [&](const Capture& capture) {
    if (capture.thread == &thread) return capture.mode != cudaStreamCaptureModeRelaxed;
    return capture.mode == cudaStreamCaptureModeGlobal && thread.capture_mode == cudaStreamCaptureModeGlobal;
  };
  invalidate_those(concerned, cudaErrorStreamCaptureUnsupported);
}

}  // namespace simtcheck::sim::runtime
