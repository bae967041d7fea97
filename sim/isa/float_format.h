// Binary floating-point formats, and the rules about them that several families share.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "sim/ptx/syntax.h"

namespace simtcheck::sim::isa {

// In the order .rn, .rz, .rm, .rp, .rna.
enum class Rounding : uint8_t { nearest_even, zero, down, up, nearest_away };

struct FloatFormat {
  uint8_t exponent_bits;
  uint8_t fraction_bits;

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  constexpr int min_exponent() const { return 1 - bias(); }
  constexpr uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  constexpr uint64_t min_normal() const { return uint64_t{1} << fraction_bits; }
  constexpr uint64_t infinity() const { return sign() - min_normal(); }
  constexpr uint64_t canonical_nan() const { return sign() - 1; }
  constexpr bool operator==(const FloatFormat&) const = default;

  // e4m3 has no infinity, and uses its last exponent for numbers, all but canonical_nan().
  constexpr bool has_infinity() const { return exponent_bits != 4; }
  constexpr uint64_t max_finite() const { return (has_infinity() ? infinity() : canonical_nan()) - 1; }
  constexpr uint64_t flushed(uint64_t bits) const { return (bits & infinity()) == 0 ? bits & sign() : bits; }
};

constexpr FloatFormat kF64{11, 52}, kF32{8, 23}, kTf32{8, 10}, kBf16{8, 7}, kF16{5, 10}, kE5m2{5, 2}, kE4m3{4, 3};

// The format of a floating-point type, or of each element of a packed one.
FloatFormat format_of(ptx::Type type);

// Exact: a double holds every value of every format. A NaN keeps its sign and payload.
double decode(uint64_t bits, FloatFormat format);

// Rounds significand * 2^exponent.
uint64_t encode(bool negative, uint64_t significand, int exponent, FloatFormat format, Rounding rounding);
// A NaN becomes the canonical one.
uint64_t encode(double value, FloatFormat format, Rounding rounding = Rounding::nearest_even);

// For .ftz. A result is too small if it would be below the least normal number, when rounded to full precision.
uint64_t encode_flushing(double value, FloatFormat format, Rounding rounding = Rounding::nearest_even);

// Every f32 operation that yields a NaN yields this one.
inline float canonical(float value) { return std::isnan(value) ? std::bit_cast<float>(0x7fff'ffffU) : value; }

// .ftz
inline float flushed(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::bit_cast<float>((bits & 0x7f80'0000) == 0 ? bits & 0x8000'0000 : bits);
}

// .sat: NaN and -0 give +0.
template <class T>
T saturated(T value) {
  return value > 0 ? (value < 1 ? value : 1) : 0;
}

// An f64 operation passes on a NaN operand, quieted, and makes this one where there is none.
constexpr auto kInvalidF64 = std::bit_cast<double>(0xfff8'0000'0000'0000);
inline double quieted(double nan) { return std::bit_cast<double>(std::bit_cast<uint64_t>(nan) | uint64_t{1} << 51); }

// `result`, or if it is a NaN, the one that the hardware gives. Later operands take precedence.
template <class T, class... Operands>
T with_nan_rule(T result, Operands... operands) {
  if constexpr (sizeof(T) == 4) {
    return canonical(result);
  } else {
    double nan = kInvalidF64;
    ((nan = std::isnan(operands) ? operands : nan), ...);
    return std::isnan(result) ? quieted(nan) : result;
  }
}

// min and max: a NaN loses to a number, and -0 is less than +0.
template <bool Greatest, class T>
T extreme_number(T a, T b) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  const auto x = std::bit_cast<Bits>(a);
  const auto y = std::bit_cast<Bits>(b);
  const T if_equal = std::bit_cast<T>(Greatest ? x & y : x | y);
  const T if_unequal = ((Greatest ? a > b : a < b) | std::isnan(b)) ? a : b;
  return a == b ? if_equal : if_unequal;
}

}  // namespace simtcheck::sim::isa
