// The arithmetic of wgmma, for one warp's 16 rows.
#pragma once

#include <array>
#include <vector>

#include "sim/isa/fragment.h"

namespace simtcheck::sim::isa {

// It must fit an Instruction's immediate.
struct WideProduct {
  static constexpr int kRows = 64;
  static constexpr int kMostColumns = 256;
  static constexpr int kBytesInA = 32;  // In each row.

  Element a, b, d;
  uint8_t eighths = 1;  // N / 8
  bool a_in_registers : 1 = false;
  bool a_transposed : 1 = false, b_transposed : 1 = false;
  bool negates : 1 = false;
  bool saturates : 1 = false;
  bool sparse : 1 = false;
  uint8_t selector : 2 = 0;

  int columns() const { return 8 * eighths; }
  int bytes_in_b() const { return sparse ? 2 * kBytesInA : kBytesInA; }  // In each column.
  int sum_registers() const { return columns() * bits_of(d) / 64; }
};

// What a wgmma has read from shared memory, with K running along each line.
struct SharedOperands {
  // Comes after `b` is filled.
  void widen_b(const WideProduct& product);

  std::array<uint8_t, size_t{WideProduct::kRows} * WideProduct::kBytesInA> a{};
  std::array<uint8_t, size_t{WideProduct::kMostColumns} * 2 * WideProduct::kBytesInA> b{};
  std::vector<double> b_values;  // Row after row.
  std::vector<float> b_singles;
  std::vector<float> b_exponents;
  bool suits_quick_adder = false;
};

// Operands: the sums. Then the sums again; the host address of the SharedOperands; the thread's index in its warpgroup;
// whether to add; A's four registers, if it has any; and a sparse A's metadata.
Semantics multiply_wide(const WideProduct& product);

}  // namespace simtcheck::sim::isa
