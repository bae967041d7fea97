// A decoded instruction, and the registers that it works on.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/base/lanes.h"

namespace simtcheck::sim {

// A register's place: a byte offset that is a multiple of 4, plus the number of its bank.
enum class Slot : uint32_t {};

// A 64-bit register is a row of 32 uint64_t, and any narrower one a row of 32 uint32_t. A predicate is one LaneMask.
// Immediates and special registers are rows too. Writers extend narrow values: by sign for the .s types, else with
// zeros. Readers truncate. Rows are aligned to 64 bytes, and an output may be the same row as an input.
struct Registers {
  std::array<std::uintptr_t, 4> banks;  // Each is the bank's address less its number.

  template <class T>
  T* at(Slot slot) const {
    const auto bits = static_cast<uint32_t>(slot);
    return reinterpret_cast<T*>(banks[bits % 4] + bits);  // NOLINT(performance-no-int-to-ptr)
  }
};

struct Instruction;

// Writes only the `active` lanes of its outputs. `active` is never 0.
using Handler = void (*)(const Instruction& instruction, Registers& registers, LaneMask active);

struct Instruction {
  static constexpr int kInlineSlots = 6;

  Handler run = nullptr;
  std::array<Slot, kInlineSlots> slot{};  // The first operands, outputs before inputs.
  const Slot* all_slots = nullptr;        // Every operand, for the instructions that have more.
  uint64_t immediate = 0;                 // The handler's own.
};

}  // namespace simtcheck::sim
