// Each thread's last error, and the names of errors.
#include "sim/api/errors.h"

#include <utility>

#include "sim/api/runtime/runtime.h"

namespace simtcheck::sim::api::runtime {
namespace {

cudaError_t code_of(Error error) { return error == Error::none ? cudaSuccess : codes_of(error).runtime; }

cudaError_t noticed(cudaError_t error, bool is_last_error) {
  notice(error, is_last_error);
  return error;
}

}  // namespace

const char* error_name(cudaError_t error) { return text_of(error).name; }

cudaError_t finish(Error error) {
  if (error == Error::none) return cudaSuccess;
  return caller().dialect.driver_name ? static_cast<cudaError_t>(codes_of(error).driver) : code_of(remember(error));
}

SIMTCHECK_EXPORT cudaError_t cudaGetLastError() {
  return noticed(code_of(std::exchange(last_error(), Error::none)), true);
}
SIMTCHECK_EXPORT cudaError_t cudaPeekAtLastError() { return noticed(code_of(last_error()), true); }
SIMTCHECK_EXPORT const char* cudaGetErrorName(cudaError_t error) { return error_name(noticed(error, false)); }
SIMTCHECK_EXPORT const char* cudaGetErrorString(cudaError_t error) { return text_of(noticed(error, false)).message; }

}  // namespace simtcheck::sim::api::runtime
