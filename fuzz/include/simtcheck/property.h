// Declares properties. A property draws a case, runs device code on it and checks the result:
//
//   SIMTCHECK_PROPERTY("vector/negate", c) {
//     const size_t n = c.size("n", 1, 10000);
//     const simtcheck::Input<int> in(c.data<int>("values", n, -99, 99));
//     simtcheck::Output<int> out(n);
//     negate(in.data(), out.data(), n);
//     SIMTCHECK_EQUAL(out.read(), negated(in.values()));
//   }
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <string>

#include "simtcheck/case.h"

namespace simtcheck {

struct PropertyOptions {
  // How many ordinary cases one of these counts for on the simulator: `--cases N` runs N / cost, and at least one.
  uint32_t cost = 1;
  // Its cases are every combination of the values that it draws, and not random ones. It can draw no real numbers.
  bool exhaustive = false;
};

namespace detail {

// The library itself links no CUDA runtime, so that a suite may be built with any. It calls the suite's through this.
struct Runtime {
  std::string (*open_device)();  // Each returns what went wrong, or nothing.
  std::string (*finish_work)();
};

inline std::string explain(cudaError_t status) {
  return status == cudaSuccess ? "" : std::string(cudaGetErrorName(status)) + ": " + cudaGetErrorString(status);
}

inline std::string open_device() {
  // Never freed, so that the driver keeps its pool of small blocks from one case to the next.
  void* anchor = nullptr;
  return explain(cudaMalloc(&anchor, 1));
}

inline std::string finish_work() {
  const cudaError_t running = cudaDeviceSynchronize();
  const cudaError_t launching = cudaGetLastError();
  return explain(running != cudaSuccess ? running : launching);
}

void add_property(const std::string& name, void (*body)(Case&), PropertyOptions options, Runtime runtime);

}  // namespace detail

// Adds a property to the suite. Define one at namespace scope to register a template's instance.
struct Property {
  Property(const std::string& name, void (*body)(Case&), PropertyOptions options = {}) {
    detail::add_property(name, body, options, {detail::open_device, detail::finish_work});
  }
};

}  // namespace simtcheck

// SIMTCHECK_PROPERTY("name", c) { ... } or, with options, SIMTCHECK_PROPERTY("name", c, .cost = 100) { ... }
#define SIMTCHECK_PROPERTY(name, c, ...) SIMTCHECK_DETAIL_PROPERTY(__COUNTER__, name, c, __VA_ARGS__)

#define SIMTCHECK_DETAIL_PROPERTY(...) SIMTCHECK_DETAIL_NUMBERED_PROPERTY(__VA_ARGS__)
#define SIMTCHECK_DETAIL_NUMBERED_PROPERTY(number, name, c, ...)                                             \
  static void simtcheck_body_##number(::simtcheck::Case&);                                                   \
  static const ::simtcheck::Property simtcheck_property_##number(name, simtcheck_body_##number,              \
                                                                 ::simtcheck::PropertyOptions{__VA_ARGS__}); \
  static void simtcheck_body_##number([[maybe_unused]] ::simtcheck::Case& c)
