// How every function of this library reports a failure: by throwing one of two exceptions. Plain C++.
#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace simtcheck::device {

// An argument broke a stated rule. Nothing was launched or written. The text names the function, the argument, its
// value and the rule: "row_max: items=12 must be a positive multiple of 8".
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

// The CUDA runtime returned an error.
class CudaError : public std::runtime_error {
 public:
  CudaError(cudaError_t code, const std::string& action)
      : std::runtime_error(action + ": " + cudaGetErrorName(code) + " (" + cudaGetErrorString(code) + ")"),
        code_(code) {}

  cudaError_t code() const { return code_; }

 private:
  cudaError_t code_;
};

// Throws CudaError unless `status` is success.
inline void check_cuda(cudaError_t status, const char* action) {
  if (status != cudaSuccess) throw CudaError(status, action);
}

namespace detail {

// The exception takes the place of the thread's last error.
inline void check_launch(cudaError_t status, const char* name) {
  if (status != cudaSuccess) cudaGetLastError();
  check_cuda(status, name);
}

}  // namespace detail
}  // namespace simtcheck::device
