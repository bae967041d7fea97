// A tensor core does not add as IEEE 754 does. It forms exact products, aligns them and the accumulator to the largest
// exponent among them, cuts each off 25 bits below that, adds exactly, and truncates the sum to f32 or rounds it to
// f16. A product's exponent is the sum of its factors', without normalisation. tests/conformance holds this to the
// hardware's bits.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "sim/isa/float_format.h"
#include "sim/isa/half.h"
#include "sim/isa/tensor_operands.h"

namespace simtcheck::sim::isa::tensor {

// Left to itself, gcc unrolls so short a loop before it would vectorise it.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SIMTCHECK_FOR_COLUMNS(n) _Pragma("GCC unroll 2") for (int n = 0; (n) < kColumnsAtOnce; ++(n))

template <class Real>
void read_reals(Element element, const uint32_t* cells, Real* values) {
  if (element == Element::f16) {
    SIMTCHECK_FOR_LANES(lane) values[lane] = f16_to_f32(cells[lane]);
  } else if (bits_of(element) == 8) {
    SIMTCHECK_FOR_LANES(lane) values[lane] = decode(cells[lane], element == Element::e4m3 ? kE4m3 : kE5m2);
  } else {
    // The low bits of a tf32 are ignored, even those that would make it a NaN.
    const uint32_t mask = element == Element::tf32 ? ~0U << (kF32.fraction_bits - kTf32.fraction_bits) : ~0U;
    const int shift = 32 - bits_of(element);
    SIMTCHECK_FOR_LANES(lane) values[lane] = from_cell<float>(cells[lane] << shift & mask);
  }
}

inline uint32_t real_cell(double value, Element element) {
  const auto single = static_cast<float>(value);
  return element == Element::f16 ? f32_to_f16(single) : to_cell(canonical(single));
}

// Two to the power of the exponent field that `value` has in a format whose least normal number is `least`, or zero
// for a zero. An infinity or a NaN decides its sum whatever this gives, so long as it is finite.
inline double exponent_of(double value, double least) {
  const auto leading = from_cell<double>(to_cell(value) & kF64.infinity());
  return from_cell<double>(to_cell(std::min(std::max(leading, least), 0x1p200)) & -uint64_t{value != 0});
}

class FusedAdder {
 public:
  // wgmma gives 8-bit floats a `narrow` adder, which keeps 13 bits in its terms and in its sum.
  explicit FusedAdder(const Product& product, bool narrow = false)
      : half_(product.c == Element::f16 && product.d == Element::f16),
        least_b_(product.a == Element::bf16 || product.a == Element::tf32 ? 0x1p-126 : 0x1p-14),
        least_a_(narrow && product.a == Element::e4m3 ? 0x1p-6 : least_b_),
        least_sum_(half_ ? 0x1p-14 : 0x1p-126),
        last_kept_(narrow ? 0x1p-13 : 0x1p-25),
        last_place_(half_    ? 0x1p-10
                    : narrow ? 0x1p-13
                             : 0x1p-23) {
    if (narrow && product.b == Element::e4m3) least_b_ = 0x1p-6;
  }

  // Adds `count` products to each of kColumnsAtOnce sums.
  void add(const double* a, const double* const* b, int count, double* sums) const {
    double largest[kColumnsAtOnce];
    double scale[kColumnsAtOnce];
    double total[kColumnsAtOnce];
    SIMTCHECK_FOR_COLUMNS(n) largest[n] = std::max(exponent_of(sums[n], least_sum_), least_sum_ * 0x1p-7);
    for (int j = 0; j < count; ++j) {
      const double exponent = exponent_of(a[j], least_a_);
      SIMTCHECK_FOR_COLUMNS(n) largest[n] = std::max(largest[n], exponent * exponent_of(b[j][n], least_b_));
    }
    SIMTCHECK_FOR_COLUMNS(n) {
      scale[n] = 1 / (largest[n] * last_kept_);
      total[n] = std::trunc(sums[n] * scale[n]);
    }
    for (int j = 0; j < count; ++j) {
      SIMTCHECK_FOR_COLUMNS(n) total[n] += std::trunc(a[j] * b[j][n] * scale[n]);
    }
    if (half_) {
      SIMTCHECK_FOR_COLUMNS(n) sums[n] = rounded<true>(total[n] * largest[n] * last_kept_);
    } else {
      SIMTCHECK_FOR_COLUMNS(n) sums[n] = rounded<false>(total[n] * largest[n] * last_kept_);
    }
  }

 private:
  // A sum of zero is always +0, and truncation still overflows to infinity.
  template <bool Half>
  double rounded(double sum) const {
    const double last_place = std::max(exponent_of(sum, least_sum_), least_sum_) * last_place_;
    const double result = last_place * (Half ? std::nearbyint(sum / last_place) : std::trunc(sum / last_place)) + 0.0;
    return std::fabs(result) < (Half ? 0x1p16 : 0x1p128) ? result : result * std::numeric_limits<double>::infinity();
  }

  bool half_;
  double least_b_, least_a_, least_sum_, last_kept_, last_place_;
};

}  // namespace simtcheck::sim::isa::tensor
