// What every function of the runtime API does around its body.
#pragma once

#include <cuda_runtime_api.h>

#include "sim/api/conversions.h"
#include "sim/api/entry.h"

namespace simtcheck::sim::api::runtime {

// Makes it the thread's last error too. A function that was called by the driver's name gives the driver's code.
cudaError_t finish(Error error);
const char* error_name(cudaError_t error);

// See host::Caller::enter.
template <class Body>
cudaError_t serve(const char* function, const Body& body) {
  return finish(caller().enter(function, Sticky::fails, [&] {
    if (!caller().dialect.driver_name) context();
    return body();
  }));
}

// For the calls that still work after a fault.
template <class Body>
cudaError_t serve_always(const char* function, const Body& body) {
  return finish(caller().enter(function, Sticky::ignored, body));
}

}  // namespace simtcheck::sim::api::runtime
