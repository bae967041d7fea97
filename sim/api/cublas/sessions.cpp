// Handles, their settings, and the arguments that all families share.
#include "sim/api/cublas/cublas.h"
#include "sim/host/capture.h"

namespace simtcheck::sim::api::cublas {

host::Scalar Session::scalar(const void* pointer, Number number) const {
  require(pointer != nullptr);
  if (has_device_pointers != 0) return {{address_of(pointer), number}};
  const auto allocation = process().system().find_allocation(address_of(pointer));
  if (allocation && allocation->type == MemoryType::device)
    caller().refuse("a scalar is in device memory, and cuBLAS would crash on it: call cublasSetPointerMode first");
  return host::Scalar::on_host(pointer, number);
}

host::Result Session::result(void* pointer, Number number) const {
  scalar(pointer, number);
  return {{address_of(pointer), number}, has_device_pointers == 0};
}

void Session::submit(host::ComputeWork work) const {
  work.device = context.device.ordinal;
  host::stream_of(caller(), stream).submit(caller(), std::move(work));
}

void Session::submit(host::ComputeWork work, const host::Result& result) const {
  host::Stream& on = host::stream_of(caller(), stream);
  if (result.is_on_host) host::forbid_capture_of(on);
  submit(std::move(work));
  if (result.is_on_host) on.drain();
}

Number number_of(cudaDataType type) {
  using enum Number::Type;
  switch (type) {
    case CUDA_R_16F:
      return kHalf;
    case CUDA_R_16BF:
      return {bf16};
    case CUDA_R_32F:
      return kSingle;
    case CUDA_R_64F:
      return kDouble;
    case CUDA_C_32F:
      return kSingleComplex;
    case CUDA_C_64F:
      return kDoubleComplex;
    case CUDA_R_8I:
      return {s8};
    case CUDA_R_32I:
      return {s32};
    default:
      caller().refuse("cudaDataType " + std::to_string(type) + " is not supported in cuBLAS");
  }
}

Number scale_of(int compute, Number result) {
  using enum Number::Type;
  constexpr int kFirstComputeType = 64;
  constexpr std::array kScales{f16, f16, f32, f32, f32, f32, f64, f64, s32, s32, f32, f32, f32, f32, f32, f64};
  if (compute < kFirstComputeType) return number_of(static_cast<cudaDataType>(compute));
  require(compute - kFirstComputeType < std::ssize(kScales));
  return {kScales[compute - kFirstComputeType], result.is_complex};
}

Matrix matrix_of(const void* memory, Number number, int operation, int64_t rows, int64_t columns, int64_t leading) {
  require(operation >= 0 && operation <= 2 && rows >= 0 && columns >= 0 &&
          leading >= std::max<int64_t>(operation == 0 ? rows : columns, 1));
  if (operation == 0) return {address_of(memory), number, rows, columns, 1, leading};
  return {address_of(memory), number, rows, columns, leading, 1, operation == 2};
}

// With a negative step, the first element is the last in memory.
Matrix vector_of(const void* memory, Number number, int64_t count, int64_t step) {
  count = std::max<int64_t>(count, 0);
  return {address_of(memory) + (step < 0 && count > 0 ? (1 - count) * step * number.size() : 0), number, count, 1,
          step};
}

int status_of(Error error) {
  enum Status : uint8_t {
    success = 0,
    not_initialised = 1,
    invalid_value = 7,
    execution_failed = 13,
    not_supported = 15
  };
  if (error == Error::none) return success;
  if (error == Error::not_initialised) return not_initialised;
  if (error == Error::not_supported) return not_supported;
  return error == Error::invalid_value ? invalid_value : execution_failed;
}

SIMTCHECK_EXPORT int cublasCreate_v2(void** handle) {
  return serve("cublasCreate", [&] { given(handle) = lend(context().create<Session>()); });
}

SIMTCHECK_EXPORT int cublasDestroy_v2(void* handle) {
  return serve("cublasDestroy", [&] {
    find<Session>(handle).context.drain();
    host::destroy(find<Session>(handle));
  });
}

SIMTCHECK_EXPORT int cublasSetStream_v2(void* handle, void* on) {
  return serve(__func__, [&] { find<Session>(handle).stream = handle_of(on); });
}

SIMTCHECK_EXPORT int cublasGetStream_v2(void* handle, void** on) {
  return serve(__func__, [&] { given(on) = lend(find<Session>(handle).stream); });
}

SIMTCHECK_EXPORT int cublasSetWorkspace_v2(void* handle, void*, size_t) {
  return serve(__func__, [&] { find<Session>(handle); });
}

SIMTCHECK_EXPORT int cublasGetVersion_v2(void*, int* version) {
  return serve(__func__, [&] { given(version) = 130000; });
}

#define SETTING(name, field, most)                                               \
  SIMTCHECK_EXPORT int cublasSet##name(void* handle, int value) {                \
    return serve(__func__, [&] {                                                 \
      require(value >= 0 && value <= (most));                                    \
      find<Session>(handle).field = value;                                       \
    });                                                                          \
  }                                                                              \
  SIMTCHECK_EXPORT int cublasGet##name(void* handle, int* value) {               \
    return serve(__func__, [&] { given(value) = find<Session>(handle).field; }); \
  }
SETTING(PointerMode_v2, has_device_pointers, 1)
SETTING(MathMode, math_mode, INT32_MAX)
SETTING(AtomicsMode, atomics_mode, 1)

}  // namespace simtcheck::sim::api::cublas
