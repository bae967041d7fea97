// mma and wmma on fragments.
#include "sim/isa/tensor_core.h"

#include <cfenv>

#include "sim/isa/half.h"
#include "sim/isa/quick_adder.h"
#include "sim/isa/tensor_operands.h"

namespace simtcheck::sim::isa {
namespace {

using namespace tensor;

void multiply_integers(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  Operands operands(instruction, registers);
  const Product product = operands.product;
  Matrices<int32_t, uint32_t, kMaxK> in(operands, [](Element element, const uint32_t* cells, int32_t* values) {
    const int unused = element == Element::s8 ? 24 : element == Element::s4 ? 28 : 0;
    SIMTCHECK_FOR_LANES(lane) values[lane] = static_cast<int32_t>(cells[lane] << unused) >> unused;
  });
  in.for_each_strip(operands, [&](const int32_t* a, const int32_t* const* b, int32_t* c) {
    int32_t sums[kColumnsAtOnce] = {};
    for (int j = 0; j < product.stored_k(); ++j) {
      // For bits, a ^ b is (1 - 2a) b + a.
      const int32_t factor = product.uses_xor ? 1 - 2 * a[j] : a[j];
      const int32_t term = product.uses_xor ? a[j] : 0;
      SIMTCHECK_FOR_COLUMNS(n) sums[n] += factor * b[j][n] + term;
    }
    for (int n = 0; n < kColumnsAtOnce; ++n) {
      const int64_t sum = int64_t{c[n]} + sums[n];
      c[n] = static_cast<int32_t>(product.saturates ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum);
    }
  });
  in.finish(operands, to_cell<int32_t>);
}

// f64 is a plain chain of fused multiply-adds.
void multiply_doubles(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  constexpr int kHostModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  Operands operands(instruction, registers);
  const Product product = operands.product;
  std::fesetround(kHostModes[static_cast<int>(product.rounding)]);
  Matrices<double, uint64_t, kMaxRealK> in(operands, [](Element, const uint64_t* cells, double* values) {
    std::transform(cells, cells + kWarpSize, values, from_cell<double>);
  });
  in.for_each_strip(operands, [&](const double* a, const double* const* b, double* c) {
    for (int k = 0; k < product.k(); ++k) {
      for (int n = 0; n < kColumnsAtOnce; ++n) c[n] = with_nan_rule(std::fma(a[k], b[k][n], c[n]), a[k], c[n], b[k][n]);
    }
  });
  in.finish(operands, to_cell<double>);
  std::fesetround(FE_TONEAREST);
}

// ptxas widens 8-bit floats and multiplies in two steps from zero, first with the lower half of every register. Then it
// adds C with an ordinary addition.
void add_8_bit_products(const FusedAdder& adder, const double* a, const double* const* b, int count, double* c) {
  double sums[kColumnsAtOnce] = {};
  for (const int half : {0, 2}) {
    double a_half[kMaxRealK / 2];
    const double* b_half[kMaxRealK / 2];
    for (int j = 0; j < count / 2; ++j) {
      a_half[j] = a[j / 2 * 4 + half + j % 2];
      b_half[j] = b[j / 2 * 4 + half + j % 2];
    }
    adder.add(a_half, b_half, count / 2, sums);
  }
  for (int n = 0; n < kColumnsAtOnce; ++n) c[n] += sums[n];
}

// Changes nothing if a value does not suit the adder.
bool multiply_quickly(Operands& operands) {
  constexpr int kDepth = QuickAdder::kMostProducts;
  const Product product = operands.product;
  Matrices<float, uint32_t, kDepth> in(operands, [](auto... arguments) { read_reals(arguments...); });
  const QuickAdder adder(product.a);
  float a_exponents[kMaxM * kDepth];
  float b_exponents[kDepth * kMaxN];
  bool suits = true;
  for (ptrdiff_t row = 0; row < product.m; ++row) {
    suits &= adder.suits_factors(in.a + row * kDepth, product.k()) && adder.suits_sums(in.c + row * kMaxN, product.n);
    adder.find_exponents(in.a + row * kDepth, product.k(), a_exponents + row * kDepth);
  }
  for (ptrdiff_t k = 0; k < product.k(); ++k) {
    suits &= adder.suits_factors(in.b + k * kMaxN, product.n);
    adder.find_exponents(in.b + k * kMaxN, product.n, b_exponents + k * kMaxN);
  }
  if (!suits) return false;
  for (ptrdiff_t row = 0; row < product.m; ++row) {
    for (int column = 0; column < product.n; column += kColumnsAtOnce) {
      adder.add({in.a + row * kDepth, a_exponents + row * kDepth}, {in.b + column, b_exponents + column}, kMaxN,
                product.k(), in.c + row * kMaxN + column);
    }
  }
  in.finish(operands, to_cell<float>);
  return true;
}

void multiply_reals(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  Operands operands(instruction, registers);
  const Product product = operands.product;
  if (QuickAdder::suits(product) && product.n <= kMaxN && multiply_quickly(operands)) return;
  const FusedAdder adder(product);
  const int count = product.stored_k();
  const int step = product.fused == 0 ? count : product.fused;
  Matrices<double, uint32_t, kMaxRealK> in(operands, [](auto... arguments) { read_reals(arguments...); });
  in.for_each_strip(operands, [&](const double* a, const double* const* b, double* c) {
    if (bits_of(product.a) == 8) return add_8_bit_products(adder, a, b, count, c);
    for (int first = 0; first < count; first += step) adder.add(a + first, b + first, step, c);
  });
  in.finish(operands, [&](double value) { return real_cell(value, product.d); });
}

// In the order of the code that ptxas writes for each form.
float quad_pair_sum(const Product& product, const float (&p)[4], float c) {
  if (product.d == Element::f32) return 0 + p[0] + p[1] + p[2] + p[3] + c;
  const float low = p[0] + p[1];
  const float high = p[2] + p[3];
  return product.a_by_column && !product.b_by_row ? c + low + high : c + high + low;
}

// Lanes 4q to 4q+3 and 4q+16 to 4q+19 hold the q-th product. An H100 computes it with ordinary f32 instructions.
void multiply_quad_pairs(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  const auto product = options_of<Product>(instruction);
  int slot = 0;
  Elements d(instruction, registers, slot, product.d, bits_of(product.d) / 4);
  const Elements a(instruction, registers, slot, product.a, 2);
  const Elements b(instruction, registers, slot, product.b, 2);
  const Elements c(instruction, registers, slot, product.c, bits_of(product.c) / 4);
  const auto place_of = [](int lane, int index, Element element) {
    if (element == Element::f16) return Place{lane % 4 + lane / 16 * 4, index};
    return Place{(lane & 1) + (index & 2) + lane / 16 * 4, (index & 4) + (lane & 2) + (index & 1)};
  };
  const auto factor = [](const Elements& from, bool across, int quad, int line, int k) {
    const int first_lane = 4 * quad + line / 4 * 16;
    return f16_to_f32(across ? from.get(first_lane + k, line % 4) : from.get(first_lane + line % 4, k));
  };

  float sums[4][8][8];
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const int quad = lane / 4 % 4;
    for (int index = 0; index < 8; ++index) {
      const auto [row, column] = place_of(lane, index, product.c);
      float p[4];
      for (int k = 0; k < 4; ++k)
        p[k] = factor(a, product.a_by_column, quad, row, k) * factor(b, product.b_by_row, quad, column, k);
      const float addend =
          product.c == Element::f16 ? f16_to_f32(c.get(lane, index)) : from_cell<float>(c.get(lane, index));
      sums[quad][row][column] = quad_pair_sum(product, p, addend);
    }
  }
  for (int index = 0; index < 8; ++index) {
    uint32_t cells[kWarpSize];
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const auto [row, column] = place_of(lane, index, product.d);
      cells[lane] = real_cell(sums[lane / 4 % 4][row][column], product.d);
    }
    d.set(index, cells);
  }
}

}  // namespace

Semantics multiply_accumulate(const Product& product) {
  const Handler run = is_integer(product.a)       ? vectorised<multiply_integers>()
                      : product.a == Element::f64 ? multiply_doubles
                                                  : vectorised<multiply_reals>();
  return {run, pack_options(product), Dataflow::sampled, true};
}

Semantics multiply_in_quad_pairs(const Product& product) {
  return {multiply_quad_pairs, pack_options(product), Dataflow::sampled, true};
}

}  // namespace simtcheck::sim::isa
