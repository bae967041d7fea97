// What FusedAdder computes, for sums in f32 of factors that are neither huge nor tiny. Products of 16-bit floats and of
// tf32 are then exact in f32, and the cut-off terms fit integers, so eight sums take one vector.
#pragma once

#include "sim/isa/fused_adder.h"

namespace simtcheck::sim::isa::tensor {

class QuickAdder {
 public:
  static constexpr int kMostProducts = 16;

  explicit QuickAdder(Element factors) : least_(factors == Element::f16 ? 0x1p-14F : 0x1p-126F) {}

  static bool suits(const Product& product) {
    const bool is_real = product.a == Element::f16 || product.a == Element::bf16 || product.a == Element::tf32;
    return is_real && product.c == Element::f32 && product.d == Element::f32 && !product.sparse &&
           product.k() >= kColumnsAtOnce && product.k() <= kMostProducts &&
           (product.fused == 0 || product.fused >= product.k());
  }

  static bool suits_factors(const float* values, int count) { return are_within(values, count, 0x1p-30F, 0x1p30F); }
  static bool suits_sums(const float* values, int count) { return are_within(values, count, 0x1p-60F, 0x1p60F); }

  // See `exponent_of`.
  void find_exponents(const float* values, int count, float* exponents) const {
    for (int first = 0; first < count; first += kColumnsAtOnce) {
      const Reals value = *reinterpret_cast<const Reals*>(values + first);
      const auto leading = reinterpret_cast<Reals>(reinterpret_cast<Integers>(value) & kExponent);
      *reinterpret_cast<Reals*>(exponents + first) = value == 0         ? Reals{}
                                                     : leading < least_ ? Reals{} + least_
                                                                        : leading;
    }
  }

  struct Factors {
    const float* values;
    const float* exponents;
  };

  // Adds `count` products to each of kColumnsAtOnce sums. B's rows are `stride` apart.
  static void add(Factors a, Factors b, ptrdiff_t stride, int count, float* sums) {
    const Reals before = *reinterpret_cast<const Reals*>(sums);
    auto largest = reinterpret_cast<Reals>(reinterpret_cast<Integers>(before) & kExponent);
    Reals other = Reals{} + 0x1p-60F;
    for (int j = 0; j < count; j += 2) {
      const Reals even = a.exponents[j] * *reinterpret_cast<const Reals*>(b.exponents + j * stride);
      const Reals odd = a.exponents[j + 1] * *reinterpret_cast<const Reals*>(b.exponents + (j + 1) * stride);
      largest = largest > even ? largest : even;
      other = other > odd ? other : odd;
    }
    largest = largest > other ? largest : other;
    const Reals scale = 0x1p25F / largest;
    // Each term is below 2^27, so all of them would not fit one integer.
    auto evens = __builtin_convertvector(before * scale, Integers);
    Integers odds{};
    for (int j = 0; j < count; j += 2) {
      evens += __builtin_convertvector(a.values[j] * *reinterpret_cast<const Reals*>(b.values + j * stride) * scale,
                                       Integers);
      odds += __builtin_convertvector(
          a.values[j + 1] * *reinterpret_cast<const Reals*>(b.values + (j + 1) * stride) * scale, Integers);
    }
    constexpr uint64_t kBitsOfASingle = ~uint64_t{0} << (kF64.fraction_bits - kF32.fraction_bits);
    float totals[kColumnsAtOnce];
    SIMTCHECK_FOR_COLUMNS(n)
    totals[n] = static_cast<float>(from_cell<double>(to_cell(1.0 * evens[n] + odds[n]) & kBitsOfASingle));
    *reinterpret_cast<Reals*>(sums) = *reinterpret_cast<const Reals*>(totals) * (largest * 0x1p-25F);
  }

 private:
  using Reals [[gnu::vector_size(32), gnu::aligned(4), gnu::may_alias]] = float;
  using Integers [[gnu::vector_size(32), gnu::aligned(4)]] = int32_t;
  static constexpr int32_t kExponent = 0x7f80'0000;

  // Or zero. `count` is a multiple of kColumnsAtOnce.
  static bool are_within(const float* values, int count, float least, float most) {
    Integers outside{};
    for (int first = 0; first < count; first += kColumnsAtOnce) {
      const Integers size = reinterpret_cast<Integers>(*reinterpret_cast<const Reals*>(values + first)) & INT32_MAX;
      outside |= (size != 0) & ((size < std::bit_cast<int32_t>(least)) | (size > std::bit_cast<int32_t>(most)));
    }
    int32_t any = 0;
    for (int n = 0; n < kColumnsAtOnce; ++n) any |= outside[n];
    return any == 0;
  }

  float least_;
};

}  // namespace simtcheck::sim::isa::tensor
