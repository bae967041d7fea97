#include "sim/isa/warpgroup.h"

#include <bit>
#include <cstring>

#include "sim/isa/quick_adder.h"
#include "sim/isa/simd.h"

namespace simtcheck::sim::isa {
namespace {

using namespace tensor;

constexpr int kWarpRows = 16;
constexpr int kBytesInA = WideProduct::kBytesInA;
using Rows = std::array<std::array<uint8_t, kBytesInA>, kWarpRows>;

// The first 32 elements of a line, of which there are `count`.
void read_line(Element element, const uint8_t* line, int count, double* values) {
  const size_t size = bits_of(element) / 8;
  uint32_t cells[kWarpSize] = {};
  for (int k = 0; k < count; ++k) std::memcpy(&cells[k], line + k * size, size);
  if (!is_integer(element)) return read_reals(element, cells, values);
  for (int k = 0; k < count; ++k) values[k] = element == Element::s8 ? static_cast<int8_t>(cells[k]) : 1.0 * cells[k];
}

class WarpProduct {
 public:
  WarpProduct(const Instruction& instruction, Registers& registers)
      : instruction_(instruction),
        registers_(registers),
        wide_(options_of<WideProduct>(instruction)),
        shared_(*std::bit_cast<const SharedOperands*>(*registers.at<uint64_t>(input(0)))),
        product_{.m = kWarpRows,
                 .n = 8,
                 .log2_k = static_cast<uint8_t>(std::countr_zero(8U * wide_.bytes_in_b() / bits_of(wide_.a))),
                 .a = wide_.a,
                 .b = wide_.b,
                 .c = wide_.d,
                 .d = wide_.d,
                 .sparse = wide_.sparse,
                 .selector = wide_.selector} {}

  void run() const {
    const Rows a = rows_of_a();
    const Sparsity sparsity(product_,
                            wide_.sparse ? registers_.at<uint32_t>(input(wide_.a_in_registers ? 7 : 3)) : nullptr);
    const FusedAdder adder(product_, bits_of(wide_.a) == 8);
    const int count = wide_.a == Element::b1 ? 0 : product_.stored_k();
    for (int row = 0; row < kWarpRows; ++row) {
      double factors[kWarpSize];
      const double* b[kWarpSize];
      if (count != 0) read_line(wide_.a, a[row].data(), count, factors);
      for (int j = 0; j < count; ++j) {
        if (wide_.negates) factors[j] = -factors[j];
        b[j] = shared_.b_values.data() + ptrdiff_t{sparsity.k_of(row, j)} * wide_.columns();
      }
      if (shared_.suits_quick_adder && QuickAdder::suits(product_) && add_quickly(row, factors)) continue;
      for (int strip = 0; strip < wide_.eighths; ++strip) {
        double sums[kColumnsAtOnce];
        SIMTCHECK_FOR_COLUMNS(n) sums[n] = read_sum(row, strip, n);
        if (wide_.a == Element::b1) {
          count_bits(a[row], strip, sums);
        } else if (is_integer(wide_.a)) {
          for (int j = 0; j < count; ++j) SIMTCHECK_FOR_COLUMNS(n) sums[n] += factors[j] * b[j][n];
        } else {
          adder.add(factors, b, count, sums);
        }
        for (int n = 0; n < kColumnsAtOnce; ++n) write_sum(row, strip, n, sums[n]);
        for (int j = 0; j < count; ++j) b[j] += kColumnsAtOnce;
      }
    }
  }

 private:
  Slot input(int index) const { return instruction_.all_slots[2 * wide_.sum_registers() + index]; }

  // Changes nothing if a value does not suit the adder.
  bool add_quickly(int row, const double* factors) const {
    const QuickAdder adder(product_.a);
    const int count = product_.k();
    const int columns = wide_.columns();
    float a[QuickAdder::kMostProducts];
    float exponents[QuickAdder::kMostProducts];
    float sums[WideProduct::kMostColumns];
    std::copy_n(factors, count, a);
    const bool accumulates = (*registers_.at<LaneMask>(input(2)) & 1) != 0;
    const auto cells = [&](int first, int column) {
      return reinterpret_cast<float*>(place_of(first, row, column / 8, column % 2));
    };
    for (int column = 0; column < columns; column += column % 2 == 0 ? 1 : 7) {
      const float* from = cells(wide_.sum_registers(), column);
      for (int pair = 0; pair < 4; ++pair) sums[column + 2 * pair] = accumulates ? from[pair] : 0;
    }
    if (!adder.suits_factors(a, count) || !adder.suits_sums(sums, columns)) return false;
    adder.find_exponents(a, count, exponents);
    for (int column = 0; column < columns; column += kColumnsAtOnce)
      adder.add({a, exponents}, {&shared_.b_singles[column], &shared_.b_exponents[column]}, columns, count,
                sums + column);
    for (int column = 0; column < columns; column += column % 2 == 0 ? 1 : 7) {
      float* to = cells(0, column);
      for (int pair = 0; pair < 4; ++pair) to[pair] = sums[column + 2 * pair];
    }
    return true;
  }

  Rows rows_of_a() const {
    Rows rows;
    if (!wide_.a_in_registers) {
      const size_t warp = *registers_.at<uint32_t>(input(1)) / kWarpSize;
      std::memcpy(rows.data(), shared_.a.data() + warp * sizeof rows, sizeof rows);
      return rows;
    }
    for (int tile = 0; tile < 4; ++tile) {
      const auto* cells = registers_.at<uint32_t>(input(3 + tile));
      for (size_t line = 0; line < 8; ++line)
        std::memcpy(&rows[line + tile % 2 * 8UL][tile / 2 * 16UL], cells + 4 * line, 16);
    }
    return rows;
  }

  void count_bits(const Rows::value_type& a, int strip, double* sums) const {
    for (int n = 0; n < kColumnsAtOnce; ++n) {
      const uint8_t* b = shared_.b.data() + ptrdiff_t{strip * kColumnsAtOnce + n} * kBytesInA;
      for (int byte = 0; byte < kBytesInA; ++byte) sums[n] += std::popcount(static_cast<uint8_t>(a[byte] & b[byte]));
    }
  }

  // `first` is the number of the first operand in the fragment.
  std::byte* place_of(int first, int row, int strip, int n) const {
    const int tile = 2 * strip + row / 8;
    const int lane = row % 8 * 4 + n / 2;
    if (wide_.d == Element::f16)
      return registers_.at<std::byte>(instruction_.all_slots[first + tile]) + ptrdiff_t{4} * lane +
             ptrdiff_t{2} * (n % 2);
    return registers_.at<std::byte>(instruction_.all_slots[first + 2 * tile + n % 2]) + ptrdiff_t{4} * lane;
  }

  double read_sum(int row, int strip, int n) const {
    if ((*registers_.at<LaneMask>(input(2)) & 1) == 0) return 0;
    const std::byte* place = place_of(wide_.sum_registers(), row, strip, n);
    uint32_t cell = 0;
    wide_.d == Element::f16 ? std::memcpy(&cell, place, 2) : std::memcpy(&cell, place, 4);
    if (wide_.d == Element::s32) return static_cast<int32_t>(cell);
    return wide_.d == Element::f16 ? f16_to_f32(cell) : from_cell<float>(cell);
  }

  void write_sum(int row, int strip, int n, double sum) const {
    std::byte* place = place_of(0, row, strip, n);
    if (wide_.saturates) sum = std::clamp<double>(sum, INT32_MIN, INT32_MAX);
    const uint32_t cell = wide_.d == Element::s32 ? static_cast<int64_t>(sum) : real_cell(sum, wide_.d);
    wide_.d == Element::f16 ? std::memcpy(place, &cell, 2) : std::memcpy(place, &cell, 4);
  }

  const Instruction& instruction_;
  Registers& registers_;
  const WideProduct wide_;
  const SharedOperands& shared_;
  const Product product_;
};

void multiply(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  WarpProduct(instruction, registers).run();
}

}  // namespace

void SharedOperands::widen_b(const WideProduct& product) {
  suits_quick_adder = false;
  if (product.b == Element::b1) return;
  const size_t size = bits_of(product.b) / 8;
  const size_t depth = product.bytes_in_b() / size;
  const size_t columns = product.columns();
  b_values.resize(depth * columns);
  for (size_t column = 0; column < columns; ++column) {
    for (size_t first = 0; first < depth; first += kWarpSize) {
      const int count = static_cast<int>(std::min<size_t>(depth, kWarpSize));
      double values[kWarpSize];
      read_line(product.b, &b[(column * depth + first) * size], count, values);
      for (int k = 0; k < count; ++k) b_values[(first + k) * columns + column] = values[k];
    }
  }
  if (size == 1 || product.sparse || product.d != Element::f32) return;  // QuickAdder takes none of these.
  b_singles.assign(b_values.begin(), b_values.end());
  b_exponents.resize(b_singles.size());
  const auto count = static_cast<int>(b_singles.size());
  suits_quick_adder = QuickAdder::suits_factors(b_singles.data(), count);
  QuickAdder(product.b).find_exponents(b_singles.data(), count, b_exponents.data());
}

Semantics multiply_wide(const WideProduct& product) {
  return {vectorised<multiply>(), pack_options(product), Dataflow::sampled, true};
}

}  // namespace simtcheck::sim::isa
