// Streams, events and host functions.
#include "sim/api/capture.h"
#include "sim/api/h100.h"
#include "sim/api/simulation.h"
#include "sim/api/waiting.h"

namespace simtcheck::sim::runtime {
namespace {

void create_program_stream(cudaStream_t* handle, unsigned flags, int priority) {
  require(handle && flags <= cudaStreamNonBlocking);
  Stream& created = create_stream(flags);
  created.priority = std::clamp(priority, h100::kHighestPriority, 0);
  *handle = created.handle();
}

void create_event(cudaEvent_t* handle, unsigned flags) {
  require(handle && flags < 2 * cudaEventInterprocess);
  require(!(flags & cudaEventInterprocess) || (flags & cudaEventDisableTiming));
  auto& event = create<Event>();
  event.flags = flags;
  *handle = event.handle();
}

template <class StreamOrEvent>
void check_wait(const StreamOrEvent& awaited) {
  forbid_capture_of(awaited);
  forbid_unsafe_call();
}

cudaError_t readiness(const StreamClock& clock) { return poll(clock) ? cudaSuccess : cudaErrorNotReady; }

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaStreamCreate(cudaStream_t* handle) {
  return api(__func__, [&] { create_program_stream(handle, cudaStreamDefault, 0); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return api(__func__, [&] { create_program_stream(handle, flags, 0); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamCreateWithPriority(cudaStream_t* handle, unsigned flags, int priority) {
  return api(__func__, [&] { create_program_stream(handle, flags, priority); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return api(__func__, [&] {
    const auto& gone = find<Stream>(handle);
    if (gone.capturing && gone.capturing->capture->streams.front() == handle) abandon(gone.capturing->capture);
    device().destroy_stream(gone.queue);
    destroy(gone);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return api(__func__, [&] {
    check_wait(stream(handle));
    wait_for(stream(handle).clock());
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return api(__func__, [&] {
    check_wait(stream(handle));
    return readiness(stream(handle).clock());
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return api(__func__, [&] {
    require(flags <= cudaEventWaitExternal);
    Stream& waiter = stream(handle);
    require(!flags || waiter.capturing, cudaErrorIllegalState);
    flags ? waiter.submit(WaitWork{find<Event>(event).handle()}) : waiter.wait(event);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return api(__func__, [&] { given(flags) = stream(handle).flags; });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return api(__func__, [&] { given(priority) = stream(handle).priority; });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return api(__func__, [&] { given(id) = stream(handle).id(); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* ordinal) {
  return api(__func__, [&] {
    stream(handle);
    given(ordinal) = 0;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaLaunchAttributeID id,
                                                    cudaLaunchAttributeValue* value) {
  return api(__func__, [&] {
    given(value) = stream(handle).attributes[id];
    if (id == cudaLaunchAttributePriority) value->priority = stream(handle).priority;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaLaunchAttributeID id,
                                                    const cudaLaunchAttributeValue* value) {
  return api(__func__, [&] { stream(handle).attributes[id] = given(value); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return api(__func__, [&] { stream(to).attributes = stream(from).attributes; });
}

SIMTCHECK_EXPORT cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return api(__func__, [&] { stream(handle).submit(host_work({function, data})); });
}

SIMTCHECK_EXPORT cudaError_t cudaLaunchHostFunc_v2(cudaStream_t handle, cudaHostFn_t function, void* data,
                                                   unsigned /*how_to_wait*/) {
  return cudaLaunchHostFunc(handle, function, data);
}

SIMTCHECK_EXPORT cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data,
                                                   unsigned flags) {
  return api(__func__, [&] {
    require(callback && flags == 0);
    forbid_capture_of(stream(handle));
    stream(handle).submit(program_callback([=] { callback(handle, cudaSuccess, data); }));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaEventCreate(cudaEvent_t* handle) {
  return api(__func__, [&] { create_event(handle, cudaEventDefault); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return api(__func__, [&] { create_event(handle, flags); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api(__func__, [&] { destroy(find<Event>(event)); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t on) {
  return api(__func__, [&] { stream(on).record(event); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  return api(__func__, [&] {
    require(flags <= cudaEventRecordExternal);
    Stream& on = stream(handle);
    require(!flags || on.capturing, cudaErrorIllegalState);
    flags ? on.submit(RecordWork{find<Event>(event).handle()}) : on.record(event);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api(__func__, [&] {
    check_wait(find<Event>(event));
    wait_for(StreamClock(find<Event>(event).clock));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api(__func__, [&] {
    check_wait(find<Event>(event));
    return readiness(find<Event>(event).clock);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api(__func__, [&] {
    const auto& from = find<Event>(start);
    const auto& to = find<Event>(end);
    require(milliseconds != nullptr);
    require(from.nanoseconds && to.nanoseconds, cudaErrorInvalidResourceHandle);
    if (*from.nanoseconds == 0 || *to.nanoseconds == 0) {
      poll(*to.nanoseconds == 0 ? to.clock : from.clock);  // For a host that asks until it is told.
      return cudaErrorNotReady;
    }
    *milliseconds = static_cast<float>(static_cast<int64_t>(*to.nanoseconds - *from.nanoseconds)) / 1e6F;
    return cudaSuccess;
  });
}

}  // namespace simtcheck::sim::runtime
