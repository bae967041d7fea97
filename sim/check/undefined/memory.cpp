// Follows undefined bits into memory and out of it.
#include <cstring>
#include <span>

#include "sim/check/checks.h"
#include "sim/check/undefined/undefined_checker.h"
#include "sim/exec/scratch.h"

namespace simtcheck::sim {
namespace {

bool is_defined(const Storage& storage, uint64_t offset, uint64_t size) {
  if (!storage.has_unwritten_marks) return storage.defined.defined(offset, size);
  for (uint64_t word = offset / 4 * 4; word < offset + size; word += 4) {
    if (storage.shows_unwritten(word, storage.data + word)) return false;
  }
  return true;
}

void clear_outputs(const StepAccess& access) {
  for (uint32_t output = 0; output < access.step.info->outputs && access.context.frame->followed; ++output)
    RegisterTaints::clear(*access.context.frame, access.step.all_slots[output], access.threads.lanes);
}

}  // namespace

void check_undefined_values(Machine& machine) {
  if (machine.options.checks) machine.observers.add<UndefinedChecker>(machine.findings);
}

void UndefinedChecker::follow(const StepAccess& access) {
  const Action action = access.step.info->action;
  if (action == Action::load) {
    follow_load(access);
    for (const int lane : EachLane{astray_ & access.threads.lanes}) {
      for (const Register& output : std::span(access.step.info->operands).first(access.step.info->outputs))
        set_undefined(access.context, output.slot, lane, {used_bits(output), astray_taint_});
    }
    astray_ &= ~access.threads.lanes;
    return;
  }
  if (action == Action::store) return follow_store(access);
  if (action != Action::update) return;  // A copy moves the state of its bytes with them.
  clear_outputs(access);
  for (const int lane : EachLane{access.threads.lanes}) {
    if (access.context.frame->followed || access.storage.has_unwritten_marks ||
        !access.storage.defined.defined(access.offset(lane), access.site->size))
      follow_update(access, lane);
  }
}

void UndefinedChecker::follow(const RegularStep& access) {
  DefinedBytes& bytes = access.storage.defined;
  bool is_done = !access.context.frame->followed && astray_ == 0;
  const auto settle = [&](uint64_t offset, uint64_t length) {
    if (access.site->effect == Effect::write) return bytes.define(offset, length);
    is_done &= bytes.defined(offset, length);
  };
  if (is_done) access.each_stretch(settle);
  if (!is_done) follow(RegularStep::InFull(access));
}

void UndefinedChecker::follow_load(const StepAccess& access) {
  clear_outputs(access);
  bool defined = true;
  access.each_stretch([&](uint64_t offset, uint64_t size) { defined &= is_defined(access.storage, offset, size); });
  if (defined) return;
  const MemoryForm& form = std::get<MemoryForm>(access.step.info->form);
  for (const int lane : EachLane{access.threads.lanes}) {
    for (uint32_t element = 0; element < form.count; ++element) {
      const uint64_t offset = access.offset(lane) + uint64_t{element} * form.element;
      set_undefined(access.context, access.step.all_slots[element], lane,
                    undefined_in_memory(access.context, *access.site, lane, access.storage, offset, form.element));
    }
  }
}

void UndefinedChecker::follow_store(const StepAccess& access) {
  access.each_stretch([&](uint64_t offset, uint64_t size) { access.storage.defined.define(offset, size); });
  const Frame& frame = *access.context.frame;
  if (!frame.followed && frame.caller == nullptr) return;
  const MemoryForm& form = std::get<MemoryForm>(access.step.info->form);
  for (uint32_t element = 0; element < form.count; ++element) {
    const Slot slot = access.step.all_slots[1 + element];
    const RegisterTaint* tainted = RegisterTaints::find(*access.context.frame, slot, access.threads.lanes);
    for (const int lane : EachLane{tainted != nullptr ? tainted->lanes & access.threads.lanes : 0}) {
      store_undefined(access, lane, access.offset(lane) + uint64_t{element} * form.element, form.element,
                      undefined_in_register(access.context, slot, lane));
    }
  }
  for (const int lane : EachLane{access.storage.space == ptx::Space::local ? access.threads.lanes : 0}) {
    const OpenDetour* open = RegisterTaints::detour_of(frame, lane);
    for (uint32_t byte = 0; open != nullptr && byte < access.site->size; ++byte)
      access.storage.defined.set(access.offset(lane) + byte, {0xFF, open->taint});
  }
}

void UndefinedChecker::follow_update(const StepAccess& access, int lane) {
  Context& context = access.context;
  const StepInfo& info = *access.step.info;
  const AtomicForm& form = std::get<AtomicForm>(info.form);
  const Register* data = &info.operands[info.outputs + 1];
  for (uint32_t element = 0; element < form.count; ++element) {
    const uint64_t offset = access.offset(lane) + uint64_t{element} * form.element;
    const size_t own = (size_t{form.count} * lane + element) * form.element;
    const Undefined old =
        undefined_in_memory(context, *access.site, lane, access.storage, offset, form.element, access.before + own);
    Undefined given = undefined_in_register(context, data[element].slot, lane);
    // The guess of a widened swap has memory's undefined padding, so the defined bits decide. Where a neighbour has
    // written since, a wrong guess only costs another round.
    const bool swaps_part = form.compares && access.site->widened && (old.bits & ~given.bits) == 0;
    const uint64_t written_since = swaps_part ? given.bits & ~old.bits : 0;
    if (written_since != 0) {
      RegisterTaints::clear(*context.frame, data[element].slot, lane_bit(lane));
      set_undefined(context, data[element].slot, lane, old);
    }
    if (form.compares && (given.bits == 0 || swaps_part))
      given = undefined_in_register(context, data[form.count + element].slot, lane);
    given.bits &= ~written_since;
    if (form.returns) set_undefined(context, info.slots[element], lane, old);

    Undefined result = old.bits != 0 ? old : given;
    uint64_t a = 0;
    std::memcpy(&a, access.before + own, form.element);
    if (swaps_part) {
      result = a == read_lane(context, data[element], lane) ? given : old;
    } else if (form.bitwise && !form.is_128) {
      const uint64_t b = read_lane(context, data[element], lane);
      result.bits = static_cast<uint64_t>(form.on_global(a | old.bits, b | given.bits, 0) ^
                                          form.on_global(a & ~old.bits, b & ~given.bits, 0));
    } else if (form.bitwise) {
      result = given;
    } else if (result.bits != 0) {
      result.bits = low_bytes(form.element);
      result.taint.computed = 1;
    }
    store_undefined(access, lane, offset, form.element, result);
  }
}

void UndefinedChecker::on(const IllegalAccess& access) {
  if (std::exchange(astray_, 0) != 0) origins_.report(astray_taint_, access.location, "decides an address");
}

void UndefinedChecker::on(const Consumed& event) {
  const Undefined undefined =
      undefined_in_memory(event.context, *event.step.info->site, event.lane, event.storage, event.offset, event.size);
  if (undefined.bits != 0) report_use(event.context, event.step, event.lane, undefined.taint, event.purpose);
}

void UndefinedChecker::on(const Derived& event) {
  Undefined undefined = undefined_in_memory(event.context, *event.step.info->site, first_lane(event.lanes),
                                            event.storage, event.offset, event.size);
  if (undefined.bits == 0) return;
  undefined.taint.computed |= event.computed;
  for (const Slot output : event.outputs) {
    for (const int lane : EachLane{event.lanes})
      set_undefined(event.context, output, lane, {low_bytes(4), undefined.taint});
  }
}

void UndefinedChecker::on(const Combined& event) {
  Undefined undefined =
      undefined_in_memory(event.context, *event.step.info->site, event.lane, event.storage, event.offset, event.size);
  undefined.taint.computed = 1;
  for (uint32_t byte = 0; undefined.bits != 0 && byte < event.size; ++byte)
    event.storage.defined.set(event.offset + byte, {0xFF, undefined.taint});
}

void UndefinedChecker::on(const CopiedToHost& copy) {
  const std::optional<uint64_t> computed = copy.from.defined.first_computed(copy.offset, copy.size);
  if (!computed) return;
  const Taint taint = copy.from.defined.at(*computed).taint;
  if (origins_.is_new(taint, nullptr))
    origins_.report(taint, locate(copy.operation), "goes into a result that reaches the host");
}

void UndefinedChecker::on(const UnwrittenRead& read) {
  read.taint = {.origin = origins_.number(read.operation, read.storage)};
}

void UndefinedChecker::on(const OperatorMisled& event) {
  if (origins_.is_new(event.taint, event.operation.name.data()))
    origins_.report(event.taint, locate(event.operation), "decides a result that reaches the host");
}

Undefined UndefinedChecker::undefined_in_memory(const Context& context, const Site& load, int lane,
                                                const Storage& storage, uint64_t offset, uint32_t size,
                                                const std::byte* held) {
  Undefined undefined;
  if (!context.block->launch->checked || (!storage.has_unwritten_marks && storage.defined.defined(offset, size)))
    return undefined;
  for (uint32_t byte = 0; byte < size; ++byte) {
    ByteState state = storage.defined.at(offset + byte);
    const uint64_t word = (offset + byte) / 4 * 4;
    if (storage.has_unwritten_marks &&
        storage.shows_unwritten(word, held != nullptr && size >= 4 ? held + (word - offset) : storage.data + word))
      state.undefined_bits = 0xFF;
    undefined.bits |= uint64_t{state.undefined_bits} << 8 * byte;
    if (state.taint.origin != 0 && !undefined.taint.computed) undefined.taint = state.taint;
  }
  if (undefined.bits != 0 && undefined.taint.origin == 0) undefined.taint = fresh_taint(context, load, lane, &storage);
  undefined.taint.stored_at = 0;
  return undefined;
}

void UndefinedChecker::store_undefined(const StepAccess& access, int lane, uint64_t offset, uint32_t size,
                                       Undefined undefined) {
  Storage& storage = access.storage;
  if ((undefined.bits & low_bytes(size)) == 0) return storage.defined.define(offset, size);
  if (undefined.taint.computed) {
    if (storage.host_visible())
      return report_use(access.context, access.step, lane, undefined.taint,
                        "goes into a result that the host can read");
    if (storage.space == ptx::Space::global && origins_.is_new(undefined.taint, access.site)) {
      origins_.report(undefined.taint, locate(*access.context.warp, lane, access.step, "store"),
                      "goes into a result in global memory", Origins::Severity::note);
    }
    undefined.taint.stored_at = origins_.number(*access.site, *access.threads.block->launch, nullptr);
  }
  for (uint32_t byte = 0; byte < size; ++byte) {
    storage.defined.set(offset + byte, {static_cast<uint8_t>(undefined.bits >> 8 * byte), undefined.taint});
  }
}

}  // namespace simtcheck::sim
