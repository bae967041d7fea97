// The small instructions around memory, and the packing of a vector's registers.
#include "sim/exec/access.h"
#include "sim/exec/handlers.h"

namespace simtcheck::sim {
namespace {

template <class T>
void load_parameter(const Instruction& instruction, Registers& registers, LaneMask active) {
  T value;
  std::memcpy(&value, context_of(registers).launch->parameters.data + instruction.immediate, sizeof value);
  isa::Cell<T> values[kWarpSize];
  std::fill_n(values, kWarpSize, isa::to_cell(value));
  isa::write_row(registers.at<isa::Cell<T>>(instruction.slot[0]), values, active);
}

}  // namespace

void unpack(Context& context, const Slot* slots, const MemoryForm& form, const std::byte* values, LaneMask lanes) {
  if (form.count == 1 && form.element == 4 && lanes == kAllLanes) {
    std::memcpy(context.at<uint32_t>(slots[0]), values, row_size(Width::word));
    return;
  }
  with_element(form, [&]<class T>(T value) {
    for (uint32_t element = 0; element < form.count; ++element) {
      auto* row = context.at<isa::Cell<T>>(slots[element]);
      for (const int lane : EachLane{lanes}) {
        std::memcpy(&value, values + (lane * form.count + element) * sizeof value, sizeof value);
        row[lane] = isa::to_cell(value);
      }
    }
  });
}

void pack(const Context& context, const Slot* slots, const MemoryForm& form, std::byte* values, LaneMask lanes) {
  if (form.count == 1 && form.element == 4) {
    std::memcpy(values, context.at<uint32_t>(slots[0]), row_size(Width::word));
    return;
  }
  with_element(form, [&]<class T>(T value) {
    for (uint32_t element = 0; element < form.count; ++element) {
      const auto* row = context.at<isa::Cell<T>>(slots[element]);
      for (const int lane : EachLane{lanes}) {
        value = static_cast<T>(row[lane]);
        std::memcpy(values + (lane * form.count + element) * sizeof value, &value, sizeof value);
      }
    }
  });
}

Handler parameter_handler(const MemoryForm& form) {
  Handler handler = nullptr;
  with_element(form, [&]<class T>(T) { handler = load_parameter<T>; });
  return handler;
}

void fence(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  context.machine->observers.emit(Fenced{context.threads(active), *step_of(instruction).info->site});
}

void proxy_fence(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  context.machine->observers.emit(ProxyFenced{context.threads(active), static_cast<Agent>(instruction.immediate >> 16),
                                              static_cast<Agent>(instruction.immediate)});
}

void init_fence(const Instruction& /*instruction*/, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  context.machine->observers.emit(InitFenced{context.threads(active)});
}

// A kernel's parameters count as global memory too, as on the hardware.
void is_in_space(const Instruction& instruction, Registers& registers, LaneMask active) {
  const auto wanted = static_cast<ptx::Space>(instruction.immediate & ~kOrInPeer);
  LaneMask inside = 0;
  for (const int lane : EachLane{active}) {
    const uint64_t address = registers.at<uint64_t>(instruction.slot[1])[lane];
    if (names_peer(address) && (instruction.immediate & kOrInPeer) == 0) continue;
    const ptx::Space space = space_of(address);
    inside |= space == wanted || (wanted == ptx::Space::global && space == ptx::Space::param) ? lane_bit(lane) : 0;
  }
  isa::write_predicate(registers, instruction.slot[0], inside, active);
}

}  // namespace simtcheck::sim
