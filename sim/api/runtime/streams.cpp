// Streams, events and host functions.
#include "sim/api/runtime/parameters.h"

namespace simtcheck::sim::api::runtime {
namespace {

using host::Event;
using host::Stream;

void create_stream(cudaStream_t* handle, unsigned flags, int priority) {
  require(handle != nullptr);
  *handle = lend(context().create<Stream>(blocking_of(flags), priority));
}

void create_event(cudaEvent_t* handle, unsigned flags) {
  require(handle != nullptr);
  *handle = lend(context().create<Event>(is_timed(flags)));
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaStreamCreate(cudaStream_t* handle) {
  return serve(__func__, [&] { create_stream(handle, cudaStreamDefault, 0); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return serve(__func__, [&] { create_stream(handle, flags, 0); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamCreateWithPriority(cudaStream_t* handle, unsigned flags, int priority) {
  return serve(__func__, [&] { create_stream(handle, flags, priority); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return serve(__func__, [&] { host::destroy(find<Stream>(handle)); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return serve(__func__, [&] { stream(handle).synchronize(caller()); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return serve(__func__, [&] { return readiness(stream(handle).query(caller())); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned flags) {
  return serve(__func__, [&] {
    const host::EventUse use = event_use_of(flags);
    stream(handle).wait(caller(), handle_of(event), use);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return serve(__func__, [&] { given(flags) = flags_of(stream(handle).blocking); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return serve(__func__, [&] { given(priority) = stream(handle).priority; });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return serve(__func__, [&] { given(id) = stream(handle).id(); });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* ordinal) {
  return serve(__func__, [&] { given(ordinal) = stream(handle).context.device.ordinal; });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaLaunchAttributeID id,
                                                    cudaLaunchAttributeValue* value) {
  return serve(__func__, [&] {
    given(value) = stored_attribute(stream(handle).attributes, id);
    if (id == cudaLaunchAttributePriority) value->priority = stream(handle).priority;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaLaunchAttributeID id,
                                                    const cudaLaunchAttributeValue* value) {
  return serve(__func__, [&] {
    require(value != nullptr);
    store_attribute(stream(handle).attributes, id, *value);
    if (id == cudaLaunchAttributePriority) stream(handle).set_priority(value->priority);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return serve(__func__, [&] { stream(to).attributes = stream(from).attributes; });
}

SIMTCHECK_EXPORT cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return serve(__func__, [&] { stream(handle).submit(caller(), host::host_work(process(), {function, data})); });
}

SIMTCHECK_EXPORT cudaError_t cudaLaunchHostFunc_v2(cudaStream_t handle, cudaHostFn_t function, void* data,
                                                   unsigned /*how_to_wait*/) {
  return cudaLaunchHostFunc(handle, function, data);
}

SIMTCHECK_EXPORT cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data,
                                                   unsigned flags) {
  return serve(__func__, [&] {
    require(callback && flags == 0);
    stream(handle).add_callback(caller(), [=] { callback(handle, cudaSuccess, data); });
  });
}

SIMTCHECK_EXPORT cudaError_t cudaEventCreate(cudaEvent_t* handle) {
  return serve(__func__, [&] { create_event(handle, cudaEventDefault); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return serve(__func__, [&] { create_event(handle, flags); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return serve(__func__, [&] { host::destroy(find<Event>(event)); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t on) {
  return serve(__func__, [&] { stream(on).record(caller(), handle_of(event)); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  return serve(__func__, [&] {
    const host::EventUse use = event_use_of(flags);
    stream(handle).record(caller(), handle_of(event), use);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return serve(__func__, [&] { find<Event>(event).synchronize(caller()); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventQuery(cudaEvent_t event) {
  return serve(__func__, [&] { return readiness(find<Event>(event).query(caller())); });
}

SIMTCHECK_EXPORT cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return serve(__func__, [&] { return get_elapsed_time(milliseconds, start, end); });
}

}  // namespace simtcheck::sim::api::runtime
