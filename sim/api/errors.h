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

struct ErrorText {
  int code;
  const char* name;
  const char* message;
};

// By the runtime's code. The driver's has the same number, and is given the same message.
const ErrorText& text_of(int code);

// The program has the error in hand, so what it does about it is its own business.
void notice(int code, bool is_last_error);

}  // namespace simtcheck::sim::api
