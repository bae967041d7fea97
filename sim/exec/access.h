// Moves values between registers and memory.
#pragma once

#include <cstring>

#include "sim/exec/machine.h"
#include "sim/isa/lanewise.h"

namespace simtcheck::sim {

template <class Visit>
void with_element(const MemoryForm& form, Visit visit) {
  if (form.element == 4) return visit(uint32_t{});
  if (form.element == 8) return visit(uint64_t{});
  if (form.element == 2) return form.sign_extends ? visit(int16_t{}) : visit(uint16_t{});
  return form.sign_extends ? visit(int8_t{}) : visit(uint8_t{});
}

template <class T>
T read_as(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Between registers and `values`, which has each lane's elements in turn, lane after lane.
void unpack(Context& context, const Slot* slots, const MemoryForm& form, const std::byte* values, LaneMask lanes);
void pack(const Context& context, const Slot* slots, const MemoryForm& form, std::byte* values, LaneMask lanes);

}  // namespace simtcheck::sim
