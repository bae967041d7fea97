// What every exported function does around its body: take the lock, check for a sticky error, and turn what the
// body throws into a CUDA error.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <span>
#include <type_traits>

#define SIMTCHECK_EXPORT extern "C" __attribute__((visibility("default")))

namespace simtcheck::sim::runtime {

// Ends the current call with a CUDA error.
struct Failure {
  cudaError_t error;
};

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) throw Failure{error};
}

// The object behind a pointer argument that must not be null.
template <class T>
T& given(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

template <class T>
std::span<T> given(T* items, size_t count) {
  require(items != nullptr || count == 0);
  return {items, count};
}

template <class T, class Value>
void set_if_given(T* pointer, const Value& value) {
  if (pointer) *pointer = value;
}

inline void require_device(int ordinal) { require(ordinal == 0, cudaErrorInvalidDevice); }
inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
inline void* pointer_to(uint64_t address) { return reinterpret_cast<void*>(address); }

// What the runtime keeps for each host thread. It has no destructor, as calls go on during exit.
struct HostThread {
  cudaError_t last_error = cudaSuccess;
  const char* function = nullptr;   // The call under way.
  bool per_thread_default = false;  // That call came through a _ptsz or _ptds name.
  bool cuda_12 = false;             // It came from a program of CUDA 12, where the two runtimes differ.
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  cudaStream_t own_stream = nullptr;
};
HostThread& host_thread();

enum class Sticky : uint8_t { fails, ignored };

namespace detail {
cudaError_t enter(const char* function, Sticky sticky, cudaError_t (*body)(const void*), const void* captures);
}

// `body` returns nothing, or an error that is too common to throw.
template <class Body>
cudaError_t api(const char* function, const Body& body, Sticky sticky = Sticky::fails) {
  const auto run = [](const void* captures) {
    const Body& call = *static_cast<const Body*>(captures);
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
      return cudaSuccess;
    } else {
      return call();
    }
  };
  return detail::enter(function, sticky, run, &body);
}

// For the calls that still work after a fault.
template <class Body>
cudaError_t host_api(const char* function, const Body& body) {
  return api(function, body, Sticky::ignored);
}

}  // namespace simtcheck::sim::runtime
