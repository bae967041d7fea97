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

// The program has the error in hand, so what it does about it is its own business.
cudaError_t noticed(cudaError_t error, bool is_last_error) {
  if (error == cudaSuccess) return error;
  const host::CallLock lock(caller());
  host::UnseenErrors& unseen = process().run.unseen_errors();
  if (is_last_error) unseen.notice_launches(caller().id);
  if (error == cudaErrorAssert || error == cudaErrorLaunchFailure) unseen.notice_abort();
  process().run.take_stock();
  return error;
}

}  // namespace

const char* error_name(cudaError_t error) { return text_of(error).name; }

cudaError_t finish(Error error) { return error == Error::none ? cudaSuccess : code_of(remember(error)); }

SIMTCHECK_EXPORT cudaError_t cudaGetLastError() {
  return noticed(code_of(std::exchange(last_error(), Error::none)), true);
}
SIMTCHECK_EXPORT cudaError_t cudaPeekAtLastError() { return noticed(code_of(last_error()), true); }
SIMTCHECK_EXPORT const char* cudaGetErrorName(cudaError_t error) { return error_name(noticed(error, false)); }
SIMTCHECK_EXPORT const char* cudaGetErrorString(cudaError_t error) { return text_of(noticed(error, false)).message; }

}  // namespace simtcheck::sim::api::runtime
