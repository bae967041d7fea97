// The arguments on which the runtime and the driver API agree: handles, flags and the numbers of attributes.
// A value that neither knows fails the call.
#pragma once

#include <span>

#include "sim/api/entry.h"
#include "sim/host/pools.h"
#include "sim/host/streams.h"

namespace simtcheck::sim::api {

inline Handle handle_of(const void* handle) { return Handle{address_of(handle)}; }

template <class Opaque>
std::span<const Handle> handles_of(Opaque* const* handles, size_t count) {
  static_assert(sizeof(Handle) == sizeof(void*));
  return given(reinterpret_cast<const Handle*>(handles), count);
}

// A handle on its way to the program. It takes the type of what it is assigned to.
struct Lent {
  template <class Opaque>
  operator Opaque*() const {
    return static_cast<Opaque*>(pointer_to(static_cast<uint64_t>(handle)));
  }

  Handle handle;
};

inline Lent lend(Handle handle) { return {handle}; }
inline Lent lend(const host::Object& object) { return {object.handle()}; }

template <class T>
T& find(const void* handle) {
  return process().handles.find<T>(handle_of(handle));
}

inline host::Stream& stream(const void* handle) { return host::stream_of(caller(), handle_of(handle)); }
inline host::Device& device(int ordinal) { return process().device(ordinal); }
inline void require_device(int ordinal) { device(ordinal); }

host::Blocking blocking_of(unsigned stream_flags);
unsigned flags_of(host::Blocking blocking);
bool is_timed(unsigned event_flags);
host::EventUse event_use_of(unsigned record_or_wait_flags);
void check_attachment(unsigned managed_flags);
host::Limit limit_of(unsigned number);
host::Pool::Attribute pool_attribute_of(unsigned number);

inline Error readiness(bool is_ready) { return is_ready ? Error::none : Error::not_ready; }
Error get_elapsed_time(float* milliseconds, const void* start, const void* end);

}  // namespace simtcheck::sim::api
