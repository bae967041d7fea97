#include "sim/isa/texel.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/isa/float_format.h"
#include "sim/isa/half.h"

namespace simtcheck::sim::isa {
namespace {

using Kind = TexelFormat::Kind;

int product(int a, int b) { return (a * b + 128) >> 8; }

int32_t integer_of(TexelFormat format, uint32_t value) {
  const int unused = format.kind == Kind::signed_integer ? 32 - format.bits : 0;
  return static_cast<int32_t>(value << unused) >> unused;
}

int32_t largest_of(Kind kind, int bits) { return (1 << (kind == Kind::signed_integer ? bits - 1 : bits)) - 1; }

uint32_t fraction(int32_t value, int32_t largest) {
  return std::bit_cast<uint32_t>(static_cast<float>(std::max(value, -largest)) / static_cast<float>(largest));
}

// The result is rounded to 16 bits.
uint32_t filter_integers(TexelFormat format, std::span<const Square> squares) {
  int32_t sum = 0;
  for (const Square& square : squares) {
    for (size_t tap = 0; tap < 4; ++tap) sum += square.weights[tap] * integer_of(format, square.values[tap]);
  }
  if (format.bits == 8 && format.kind == Kind::signed_integer) {
    sum += ((sum >> 4) * 257 + 1024) >> 11;
  } else {
    sum = product(sum, format.bits == 8 ? 257 : 1);
  }
  return fraction(sum, largest_of(format.kind, 16));
}

// Each square cuts its texels off four bits below the last place of its largest. The squares' sums are aligned in steps
// of four bits, and the total is rounded to the texels' own format, with ties away from zero.
uint32_t filter_reals(TexelFormat format, std::span<const Square> squares) {
  const bool is_half = format.bits == 16;
  const int places = is_half ? 10 : 23;
  const int least = is_half ? -14 : -126;
  std::array<double, 4> sums{};
  int largest = least;
  double extremes = -0.0;  // It takes in infinities and NaNs, and stays -0 only if every texel is that.
  for (size_t index = 0; index < squares.size(); ++index) {
    const Square& square = squares[index];
    std::array<double, 4> values{};
    int exponent = least;
    for (size_t tap = 0; tap < 4; ++tap) {
      const float value = is_half ? f16_to_f32(square.values[tap]) : flushed(std::bit_cast<float>(square.values[tap]));
      if (square.used[tap]) extremes += std::isfinite(value) && value != 0 ? 0 : value;
      if (square.weights[tap] == 0 || !std::isfinite(value) || value == 0) continue;
      values[tap] = value;
      exponent = std::max(exponent, std::ilogb(value));
    }
    const double unit = std::ldexp(1, exponent - places - 4);
    for (size_t tap = 0; tap < 4; ++tap)
      sums[index] += std::trunc(values[tap] / unit) * unit * square.weights[tap] / 256;
    largest = std::max(largest, exponent);
  }
  const double unit = std::ldexp(1, ((largest + 3) & ~3) - places - 15);
  double total = 0;
  for (const double sum : sums) total += std::floor(sum / unit) * unit;
  if (total == 0 || !std::isfinite(extremes)) return std::bit_cast<uint32_t>(canonical(static_cast<float>(extremes)));
  const double last_place = std::ldexp(1, std::max(std::ilogb(total), least) - places);
  return std::bit_cast<uint32_t>(flushed(static_cast<float>(std::round(total / last_place) * last_place)));
}

}  // namespace

Square::Square(int across, int down, int share) {
  const int right = product(across, share);
  weights[0] = product(share - right, 256 - down);
  weights[3] = product(right, down);
  weights[1] = right - weights[3];
  weights[2] = share - right - weights[0];
  for (size_t tap = 0; tap < 4; ++tap)
    used[tap] = share != 0 && (tap % 2 == 0 || across != 0) && (tap < 2 || down != 0);
}

uint32_t unfiltered(TexelFormat format, uint32_t value, bool normalised) {
  if (format.kind == Kind::real) return format.bits == 16 ? std::bit_cast<uint32_t>(f16_to_f32(value)) : value;
  const int32_t integer = integer_of(format, value);
  return normalised ? fraction(integer, largest_of(format.kind, format.bits)) : integer;
}

uint32_t filtered(TexelFormat format, std::span<const Square> squares) {
  return format.kind == Kind::real ? filter_reals(format, squares) : filter_integers(format, squares);
}

uint32_t border_value(TexelFormat format, float colour, bool normalised) {
  const auto bits = std::bit_cast<uint32_t>(colour);
  if (format.kind == Kind::real) return format.bits == 16 ? f32_to_f16(colour) : bits;
  if (!normalised) return format.bits == 32 ? bits : bits & ((1U << format.bits) - 1);
  const float lowest = format.kind == Kind::signed_integer ? -1 : 0;
  const double scaled = double{std::clamp(colour, lowest, 1.0F)} * largest_of(format.kind, format.bits);
  return static_cast<int32_t>(std::copysign(std::ceil(std::abs(scaled) - 0.5), scaled));  // Ties go towards zero.
}

}  // namespace simtcheck::sim::isa
