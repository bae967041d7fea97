#include "sim/api/unsupported.h"

#include <fmt/core.h>

#include "sim/api/loader/loaded_file.h"
#include "sim/api/simulation.h"

namespace simtcheck::sim::runtime {

int unsupported_runtime_function(const char* name) {
  return host_api(name, [&] {
    const auto mentions = [&](std::string_view word) { return std::string_view(name).find(word) != std::string::npos; };
    const bool is_texture = mentions("Texture") || mentions("Surface") || mentions("Array");
    refuse_here(
        fmt::format("{} is not supported{}", name, is_texture ? ": there are no textures, surfaces or arrays" : ""));
  });
}

// A static runtime that we could not redirect ends up here too, as it goes to the driver for everything.
int unsupported_driver_function(const char* name, const void* caller) {
  return host_api(name, [&] {
    const loader::LoadedFile file = loader::file_at(caller);
    if (loader::has_symbol_table(file)) {
      refuse_here(fmt::format("{} calls {} of the CUDA driver API, which is not supported: only the runtime API is",
                              file.name, name));
    }
    refuse_here(fmt::format(
        "{} is stripped, and calls the CUDA driver ({}) itself.\n"
        "  If it is yours, it holds the static CUDA runtime: do not strip it, or link it with nvcc -cudart shared\n"
        "  (in CMake, set CMAKE_CUDA_RUNTIME_LIBRARY to Shared). Closed libraries such as cuBLAS are not supported.",
        file.name, name));
  });
}

}  // namespace simtcheck::sim::runtime
