// What the files of cases share. The first argument names a case, and -DFIXED builds the correct twins.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <initializer_list>
#include <string_view>

#ifdef FIXED
constexpr bool kFixed = true;
#else
constexpr bool kFixed = false;
#endif

struct Case {
  std::string_view name;
  bool (*run)();
};

#define CASE(name) \
  { #name, name }

inline int run_case(int argc, char** argv, std::initializer_list<Case> cases) {
  for (const Case& one : cases) {
    if (argc < 2 || one.name != argv[1]) continue;
    const bool ok = one.run() && cudaDeviceSynchronize() == cudaSuccess;
    std::puts(ok ? "ok" : "wrong");
    return ok ? 0 : 1;
  }
  return 2;
}

template <class T = int>
T* unwritten(size_t count = 256) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  return memory;
}

template <class T = int>
T* zeros(size_t count = 256) {
  T* memory = unwritten<T>(count);
  cudaMemset(memory, 0, count * sizeof(T));
  cudaDeviceSynchronize();
  return memory;
}

template <class T>
T fetch(const T* memory) {
  T value{};
  cudaDeviceSynchronize();
  cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDefault);
  return value;
}

inline cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}
