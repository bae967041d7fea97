#include "sim/api/unsupported.h"

#include <fmt/format.h>

#include "sim/api/entry.h"
#include "sim/api/errors.h"
#include "sim/api/loader/loaded_file.h"

namespace simtcheck::sim::api {

int unsupported_runtime_function(const char* name) {
  const Error error =
      caller().enter(name, Sticky::ignored, [&] { caller().refuse(fmt::format("{} is not supported", name)); });
  return codes_of(remember(error)).runtime;
}

// A static runtime that we could not redirect ends up here too, as it goes to the driver for everything.
int unsupported_driver_function(const char* name, const void* return_address) {
  const loader::LoadedFile file = loader::file_at(return_address);
  // NVIDIA's compilers ask the driver for a cache, and do without one.
  if (file.name.find("libnvrtc.") != std::string::npos || file.name.find("libnvJitLink.") != std::string::npos)
    return CUDA_ERROR_NOT_SUPPORTED;
  const Error error = caller().enter(name, Sticky::ignored, [&] {
    if (loader::has_symbol_table(file)) {
      caller().refuse(fmt::format("{} calls {} of the CUDA driver API, which is not supported", file.name, name));
    }
    caller().refuse(fmt::format(
        "{} is stripped, and calls the CUDA driver ({}) itself.\n"
        "  If it is yours, it holds the static CUDA runtime: do not strip it, or link it with nvcc -cudart shared\n"
        "  (in CMake, set CMAKE_CUDA_RUNTIME_LIBRARY to Shared). Closed libraries such as cuFFT are not supported.",
        file.name, name));
  });
  return codes_of(remember(error)).driver;
}

int unsupported_cublas_function(const char* name) {
  constexpr int kNotSupported = 15;
  unsupported_runtime_function(name);
  return kNotSupported;
}

int call_as_driver(const char* name, bool per_thread, void* function, const Words& words) {
  const CalledAs called({.per_thread_default = per_thread, .driver_name = name});
  return std::apply([&](auto... each) { return reinterpret_cast<int (*)(decltype(each)...)>(function)(each...); },
                    words);
}

}  // namespace simtcheck::sim::api
