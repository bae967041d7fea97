// The host layer's errors, as each API's codes.
#pragma once

#include <cuda.h>
#include <driver_types.h>

#include "sim/host/error.h"

namespace simtcheck::sim::api {

struct ErrorCodes {
  cudaError_t runtime;
  CUresult driver;
};

ErrorCodes codes_of(host::Error error);

}  // namespace simtcheck::sim::api
