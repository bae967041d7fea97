// What cuBLAS's functions share. Its header is not in every toolkit, so its enumerations are plain numbers here.
#pragma once

#include <library_types.h>

#include "sim/api/conversions.h"
#include "sim/api/forward.h"
#include "sim/host/linear_algebra.h"

namespace simtcheck::sim::api::cublas {

using host::Matrix;
using host::Number;

constexpr Number kHalf{Number::Type::f16};
constexpr Number kSingle{Number::Type::f32};
constexpr Number kDouble{Number::Type::f64};
constexpr Number kSingleComplex{Number::Type::f32, true};
constexpr Number kDoubleComplex{Number::Type::f64, true};

struct Session final : host::Resource {
  static constexpr Error kBadHandle = Error::not_initialised;
  using Resource::Resource;

  host::Scalar scalar(const void* pointer, Number number) const;
  host::Result result(void* pointer, Number number) const;
  void submit(host::ComputeWork work) const;
  // Waits, if the result goes to the host.
  void submit(host::ComputeWork work, const host::Result& result) const;

  Handle stream = Handle::none;
  int has_device_pointers = 0;
  // These two change nothing here.
  int math_mode = 0;
  int atomics_mode = 0;
};

Number number_of(cudaDataType type);
// By a cublasComputeType_t, or the cudaDataType that older programs give. It is the type of alpha and beta.
Number scale_of(int compute, Number result);

// `rows` and `columns` are those after the operation, which is none, a transpose or a conjugate transpose.
Matrix matrix_of(const void* memory, Number number, int operation, int64_t rows, int64_t columns, int64_t leading);
Matrix vector_of(const void* memory, Number number, int64_t count, int64_t step);

template <class... Parameters>
auto after_session(void (*)(const Session&, Parameters...)) -> void (*)(Parameters...);

int status_of(Error error);

template <class Body>
int serve(const char* function, const Body& body) {
  return status_of(caller().enter(function, Sticky::fails, body));
}

}  // namespace simtcheck::sim::api::cublas

// NOLINTBEGIN(bugprone-macro-parentheses)
// `function` is a template of the index type, which takes a Session first. Its other parameters are exported as they
// are.
#define SIMTCHECK_CUBLAS_AS(name, function, arity)                                                \
  SIMTCHECK_EXPORT int name(void* handle, SIMTCHECK_PARAMETERS(after_session(function), arity)) { \
    return serve(#name, [&] { function(find<Session>(handle), SIMTCHECK_ARGUMENTS(arity)); });    \
  }
#define SIMTCHECK_CUBLAS(name, arity, function, ...)                           \
  SIMTCHECK_CUBLAS_AS(name, (function<int __VA_OPT__(, ) __VA_ARGS__>), arity) \
  SIMTCHECK_CUBLAS_AS(name##_64, (function<int64_t __VA_OPT__(, ) __VA_ARGS__>), arity)
// NOLINTEND(bugprone-macro-parentheses)
