// Streams and events, built on the device's independent queues and their clocks.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "sim/api/context.h"
#include "sim/api/work.h"

namespace simtcheck::sim::runtime {

// A place in a graph under capture: the nodes that the next one comes after.
struct CapturePoint {
  std::shared_ptr<Capture> capture;
  std::vector<cudaGraphNode_t> frontier;
};

struct Stream : ObjectWith<cudaStream_t, cudaErrorInvalidResourceHandle> {
  bool is_legacy() const { return handle() == context().legacy_stream; }
  bool is_blocking() const { return flags == cudaStreamDefault && !is_legacy(); }

  // Queues the work after all that the default stream's rules put first. Under capture, it becomes a node.
  void submit(Work work);
  void submit_free(uint64_t address);
  void record(cudaEvent_t event);
  void wait(cudaEvent_t event);
  // What cudaStreamSynchronize waits for.
  StreamClock clock() const;

  System::Stream queue = 0;
  unsigned flags = cudaStreamDefault;
  int priority = 0;
  std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue> attributes;
  std::optional<CapturePoint> capturing;

 private:
  template <class Queue>
  void in_order(const Queue& queue_it);
};

struct Event : ObjectWith<cudaEvent_t, cudaErrorInvalidResourceHandle> {
  void record(System::Stream queue);

  unsigned flags = 0;
  StreamClock clock;
  std::shared_ptr<uint64_t> nanoseconds;  // Made when a timed event is recorded, and 0 until it passes.
  std::optional<CapturePoint> captured;
};

Stream& create_stream(unsigned flags);
// Resolves the null handle, cudaStreamLegacy and cudaStreamPerThread too.
Stream& stream(cudaStream_t handle);

}  // namespace simtcheck::sim::runtime
