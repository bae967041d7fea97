#include "sim/api/streams.h"

#include "sim/api/capture.h"
#include "sim/api/simulation.h"

namespace simtcheck::sim::runtime {

Stream& create_stream(unsigned flags) {
  const System::Stream queue = device().create_stream();
  auto& created = create<Stream>();
  created.queue = queue;
  created.flags = flags;
  return created;
}

Stream& stream(cudaStream_t handle) {
  HostThread& thread = host_thread();
  if (!handle) handle = thread.per_thread_default ? cudaStreamPerThread : cudaStreamLegacy;
  if (handle != cudaStreamLegacy && handle != cudaStreamPerThread) return find<Stream>(handle);
  cudaStream_t& built_in = handle == cudaStreamLegacy ? context().legacy_stream : thread.own_stream;
  if (!find_or_null<Stream>(built_in)) built_in = create_stream(cudaStreamDefault).handle();
  return find<Stream>(built_in);
}

// The legacy stream waits for every blocking stream, and they for it.
template <class Queue>
void Stream::in_order(const Queue& queue_it) {
  if (is_legacy()) {
    forbid_legacy_stream();
    device().order_after(queue, context().blocking_work);
  } else if (const auto* legacy = find_or_null<Stream>(context().legacy_stream); legacy && is_blocking()) {
    device().order_after(queue, device().clock(legacy->queue));
  }
  queue_it();
  if (is_blocking()) join(context().blocking_work, device().clock(queue));
}

void Stream::submit(Work work) {
  if (capturing) return capture_work(*capturing, std::move(work));
  in_order([&] { enqueue(queue, std::move(work), current_call()); });
}

void Stream::submit_free(uint64_t address) {
  in_order([&] { device().free(queue, address, current_call()); });
}

void Stream::record(cudaEvent_t event) {
  auto& recorded = find<Event>(event);
  if (capturing) {
    require_valid(*capturing->capture);
    recorded.captured = capturing;
  } else {
    in_order([&] { recorded.record(queue); });
  }
}

void Stream::wait(cudaEvent_t event) {
  const auto& awaited = find<Event>(event);
  if (awaited.captured || capturing) return capture_wait(*this, awaited);
  in_order([&] { device().order_after(queue, awaited.clock); });
}

StreamClock Stream::clock() const {
  StreamClock all = device().clock(queue);
  if (is_legacy()) join(all, context().blocking_work);
  return all;
}

void Event::record(System::Stream queue) {
  captured.reset();
  if (!(flags & cudaEventDisableTiming)) {
    nanoseconds = std::make_shared<uint64_t>();
    // Each event takes a microsecond, so that no interval is zero: programs divide by them.
    const auto stamp = [time = nanoseconds] { *time = device().nanoseconds() + 1000 * ++context().timed_events; };
    device().host_function(queue, stamp, {"cudaEventRecord"});
  }
  clock = device().clock(queue);
}

}  // namespace simtcheck::sim::runtime
