// Each thread's last error, and the names of errors.
#include "sim/api/errors.h"

#include <algorithm>
#include <utility>

#include "sim/api/runtime/runtime.h"

namespace simtcheck::sim::api::runtime {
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

cudaError_t code_of(Error error) { return error == Error::none ? cudaSuccess : codes_of(error).runtime; }

}  // namespace

cudaError_t finish(Error error) { return error == Error::none ? cudaSuccess : code_of(remember(error)); }

SIMTCHECK_EXPORT cudaError_t cudaGetLastError() { return code_of(std::exchange(last_error(), Error::none)); }
SIMTCHECK_EXPORT cudaError_t cudaPeekAtLastError() { return code_of(last_error()); }
SIMTCHECK_EXPORT const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
SIMTCHECK_EXPORT const char* cudaGetErrorString(cudaError_t error) { return text_of(error).message; }

}  // namespace simtcheck::sim::api::runtime
