// What the generated functions call.
#pragma once

#include <array>
#include <cstdint>

namespace simtcheck::sim::api {

// Each of these refuses, and returns only to a controlled process.
int unsupported_runtime_function(const char* name);
int unsupported_driver_function(const char* name, const void* return_address);
int unsupported_cublas_function(const char* name);

// Serves one more name of the driver's with a function that we have. Every argument there fits a register, and none
// takes more than these.
using Words = std::array<uint64_t, 11>;
int call_as_driver(const char* name, bool per_thread, void* function, const Words& words);

}  // namespace simtcheck::sim::api
