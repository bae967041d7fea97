// Matrix and vector arithmetic on device memory. It is done in double precision, and rounded once.
#pragma once

#include <array>
#include <optional>

#include "sim/host/work.h"

namespace simtcheck::sim::host {

struct Number {
  enum class Type : uint8_t { f16, bf16, f32, f64, s8, s32 };

  uint64_t size() const;
  Number real() const { return {type}; }

  Type type = Type::f32;
  bool is_complex = false;
};

// A vector is one column. Steps count elements, and a vector's may be negative.
struct Matrix {
  Matrix transposed() const { return {address, number, columns, rows, column_step, row_step, is_conjugated}; }

  uint64_t address = 0;
  Number number;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t row_step = 1;
  int64_t column_step = 0;
  bool is_conjugated = false;
};

// One number, in the host's memory or the device's. The host's is read when the call is made.
struct Scalar {
  static Scalar of(double value) { return {{}, {{value, 0}}}; }
  static Scalar on_host(const void* value, Number number);

  Matrix place;
  std::optional<std::array<double, 2>> value;
};

// Where a number is to go. The host must wait for one that goes to its memory.
struct Result {
  Matrix place;
  bool is_on_host = false;
};

// How the matrices of a batch are found: by a step in elements, or in an array of pointers at `address`.
struct Batched {
  Matrix first;
  int64_t step = 0;
  bool is_listed = false;
};

// c = alpha a b + beta c. As in BLAS, what is multiplied by zero is not read.
ComputeWork multiply(const Scalar& alpha, const Batched& a, const Batched& b, const Scalar& beta, const Batched& c,
                     int64_t count);
// c = alpha a + beta b
ComputeWork combine(const Scalar& alpha, const Matrix& a, const Scalar& beta, const Matrix& b, const Matrix& c);
ComputeWork exchange(const Matrix& x, const Matrix& y);
ComputeWork rotate(const Matrix& x, const Matrix& y, const Scalar& cosine, const Scalar& sine);
ComputeWork dot(const Matrix& x, const Matrix& y, const Result& result);

// A position counts from 1, and is written as an integer of the result's size.
enum class Measure : uint8_t { length, sum_of_sizes, position_of_largest, position_of_smallest };
ComputeWork measure(Measure what, const Matrix& x, const Result& result);

}  // namespace simtcheck::sim::host
