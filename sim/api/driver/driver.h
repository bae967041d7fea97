// What every function of the driver API does around its body. Those that have the parameters of a function of the
// runtime's are not written twice: see generate/shared_functions.txt.
#pragma once

#include <cuda.h>

#include "sim/api/conversions.h"
#include "sim/api/errors.h"

namespace simtcheck::sim::api::driver {

// See host::Caller::enter.
template <class Body>
CUresult serve(const char* function, const Body& body, Sticky sticky = Sticky::fails) {
  const CalledAs called({.driver_name = function});
  return codes_of(caller().enter(function, sticky, body)).driver;
}

// For the calls that still work after a fault.
template <class Body>
CUresult serve_always(const char* function, const Body& body) {
  return serve(function, body, Sticky::ignored);
}

// Null stands for the current one.
inline host::Context& context_of(CUcontext handle) {
  host::Context& found = handle ? find<host::Context>(handle) : context();
  require(!found.is_destroyed, Error::context_destroyed);
  return found;
}

}  // namespace simtcheck::sim::api::driver
