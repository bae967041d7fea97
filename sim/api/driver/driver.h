// What every function of the driver API does around its body, and the lists that cuGetProcAddress looks in.
#pragma once

#include <cuda.h>

#include <string_view>
#include <vector>

#include "sim/api/conversions.h"
#include "sim/api/entry.h"
#include "sim/api/errors.h"

namespace simtcheck::sim::api::driver {

// The runtime's cudaGetLastError sees it too.
inline CUresult finish(Error error) { return codes_of(remember(error)).driver; }

// See host::Caller::enter. A report names queued work after the runtime's function that does the same.
template <class Body>
CUresult serve(const char* function, const Body& body) {
  return finish(caller().enter(function, Sticky::fails, body));
}

// For the calls that still work after a fault.
template <class Body>
CUresult serve_always(const char* function, const Body& body) {
  return finish(caller().enter(function, Sticky::ignored, body));
}

// These functions are handed out by address alone. The exported symbols of the same names refuse.
struct EntryPoint {
  std::string_view name;
  void* function = nullptr;
  int since = 0;  // The first CUDA version in which the name has this signature, if it had another before.
};
using EntryPoints = std::vector<EntryPoint>;

template <class Signature>
EntryPoint entry_point(std::string_view name, Signature* function, int since = 0) {
  return {name, reinterpret_cast<void*>(function), since};
}

// Does not compile unless our function has the signature that cuda.h gives its name.
#define SIMTCHECK_ENTRY_POINT(name) entry_point<decltype(::name)>(#name, name)

EntryPoints context_functions();
EntryPoints device_functions();
EntryPoints event_functions();
EntryPoints memory_functions();
EntryPoints stream_functions();

}  // namespace simtcheck::sim::api::driver
