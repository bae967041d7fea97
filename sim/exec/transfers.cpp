#include "sim/exec/transfers.h"

#include <cstring>

#include "sim/exec/memory_limit.h"

namespace simtcheck::sim {
namespace {

// One row of one side. The host's own memory has no storage.
struct Span {
  Storage* storage = nullptr;
  uint64_t offset = 0;
  std::byte* data = nullptr;
};

Span reach(Machine& machine, const StreamOperation& operation, uint64_t address, uint64_t size, bool on_device,
           RangeEffect effect) {
  if (!on_device) return {.data = reinterpret_cast<std::byte*>(address)};  // NOLINT(performance-no-int-to-ptr)
  Storage* storage = machine.memory.find(address);
  if (storage == nullptr || !storage->holds(address, size)) machine.fail({locate(operation), address, size});
  const uint64_t offset = address - storage->address;
  storage->touch(offset, size, effect == RangeEffect::write);
  machine.observers.emit(RangeAccess{operation, *storage, offset, size, effect});
  if (storage->is_guarded()) {
    machine.observers.emit(
        GuardedAccess{operation, *storage, offset, size, effect == RangeEffect::read ? Effect::read : Effect::write});
  }
  if (effect == RangeEffect::write) machine.watches.wake(*storage, offset, size);
  return {storage, offset, storage->data + offset};
}

void pass_on_marks(const Span& from, const Span& to, uint64_t size) {
  for (uint64_t word = round_up(from.offset, 4); word + 4 <= from.offset + size; word += 4) {
    if (from.storage->shows_unwritten(word, from.storage->data + word))
      to.storage->defined.forget(to.offset + (word - from.offset), 4);
  }
}

void check_room(const Machine& machine, const Transfer& transfer) {
  constexpr uint64_t kWorthChecking = 16 << 20;
  const uint64_t bytes = transfer.width * transfer.rows;
  if (bytes >= kWorthChecking) check_memory_limit(machine.options.memory_limit, bytes);
}

}  // namespace

void run_copy(Machine& machine, const StreamOperation& operation, const Transfer& transfer, Sides sides) {
  check_room(machine, transfer);
  for (uint64_t row = 0; row < transfer.rows && transfer.width != 0; ++row) {
    const Span from = reach(machine, operation, transfer.from + row * transfer.from_pitch, transfer.width,
                            sides.from_device, RangeEffect::read);
    const Span to = reach(machine, operation, transfer.to + row * transfer.to_pitch, transfer.width, sides.to_device,
                          RangeEffect::write);
    std::memmove(to.data, from.data, transfer.width);
    if (to.storage != nullptr && !to.storage->host_visible()) {
      DefinedBytes& defined = to.storage->defined;
      from.storage != nullptr ? defined.copy(to.offset, from.storage->defined, from.offset, transfer.width)
                              : defined.define(to.offset, transfer.width);
      if (from.storage != nullptr && from.storage->has_unwritten_marks) pass_on_marks(from, to, transfer.width);
    } else if (from.storage != nullptr) {
      machine.observers.emit(CopiedToHost{operation, *from.storage, from.offset, transfer.width});
    }
  }
}

void run_fill(Machine& machine, const StreamOperation& operation, const Transfer& area, uint32_t value,
              uint32_t element) {
  check_room(machine, area);
  for (uint64_t row = 0; row < area.rows && area.width != 0; ++row) {
    const Span to = reach(machine, operation, area.to + row * area.to_pitch, area.width, true, RangeEffect::write);
    if (element == 1) std::memset(to.data, static_cast<int>(value), area.width);
    for (uint64_t at = 0; element != 1 && at + element <= area.width; at += element)
      std::memcpy(to.data + at, &value, element);
    to.storage->defined.define(to.offset, area.width);
  }
}

void begin_lifetime(Machine& machine, const StreamOperation& operation, uint64_t address) {
  Storage* storage = machine.memory.find(address);
  if (storage == nullptr || !storage->lifetime) return;
  if (storage->lifetime->start) storage->defined.forget(0, storage->size);
  *storage->lifetime = {operation};
}

void end_lifetime(Machine& machine, const StreamOperation& operation, uint64_t address) {
  Storage* storage = machine.memory.find(address);
  if (storage == nullptr || !storage->lifetime) return;
  machine.observers.emit(RangeAccess{operation, *storage, 0, storage->size, RangeEffect::free});
  storage->lifetime->end = operation;
}

void run_free(Machine& machine, const StreamOperation& operation, uint64_t address) {
  Storage* storage = machine.memory.find(address);
  if (storage == nullptr) return;  // It had no bytes.
  machine.observers.emit(RangeAccess{operation, *storage, 0, storage->size, RangeEffect::free});
  machine.release(*storage, operation.name, operation.host);
}

}  // namespace simtcheck::sim
