// What the generated stand-ins for all other functions call. Each refuses, and returns only to a controlled process.
#pragma once

namespace simtcheck::sim::api {

int unsupported_runtime_function(const char* name);
int unsupported_driver_function(const char* name, const void* return_address);

}  // namespace simtcheck::sim::api
