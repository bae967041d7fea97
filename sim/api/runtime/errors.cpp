// Each thread's last error, and the names of errors.
#include <algorithm>
#include <utility>

#include "sim/api/entry.h"

namespace simtcheck::sim::runtime {
namespace {

struct ErrorText {
  int code;
  const char* name;
  const char* message;
};

constexpr ErrorText kUnknown{-1, "unrecognized error code", "unrecognized error code"};
constexpr ErrorText kErrors[] = {
#include "error_texts.inc"
};

const ErrorText& text_of(cudaError_t error) {
  const auto* found = std::ranges::find(kErrors, static_cast<int>(error), &ErrorText::code);
  return found == std::end(kErrors) ? kUnknown : *found;
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaGetLastError() { return std::exchange(host_thread().last_error, cudaSuccess); }
SIMTCHECK_EXPORT cudaError_t cudaPeekAtLastError() { return host_thread().last_error; }
SIMTCHECK_EXPORT const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
SIMTCHECK_EXPORT const char* cudaGetErrorString(cudaError_t error) { return text_of(error).message; }

}  // namespace simtcheck::sim::runtime
