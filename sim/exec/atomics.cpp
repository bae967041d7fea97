// `atom` and `red`. The lanes of one instruction take effect in order.
#include "sim/exec/access.h"
#include "sim/exec/handlers.h"
#include "sim/exec/places.h"
#include "sim/memory/ledger.h"

namespace simtcheck::sim {
namespace {

const AtomicForm& form_of(const Step& step) { return *std::get_if<AtomicForm>(&step.info->form); }

// By lane. Only the active lanes' parts are ever written or read.
struct alignas(64) Values {
  std::byte bytes[kWarpSize * kWidestAccess];
};

// Any operation, on any type.
class AnyRule {
 public:
  AnyRule(const Context& context, const Step& step, LaneMask active)
      : form_(form_of(step)), size_(step.info->site->size), element_(form_.is_128 ? size_ : form_.element) {
    const Slot* data = step.all_slots + step.info->outputs + 1;
    pack(context, data, form_, operand_.bytes, active);
    if (form_.compares) pack(context, data + form_.count, form_, swap_.bytes, active);
  }

  size_t size() const { return size_; }

  bool apply(const Storage& storage, std::byte* memory, int lane, std::byte* before, std::byte* after) const {
    const isa::AtomicUpdate update = storage.space == ptx::Space::shared ? form_.on_shared : form_.on_global;
    bool changed = false;
    for (size_t part = 0; part < size_; part += element_) {
      const size_t at = size_ * lane + part;
      const isa::AtomicValue old = read(memory + part);
      write(before + part, old);
      write(after + part, update(old, read(operand_.bytes + at), form_.compares ? read(swap_.bytes + at) : 0));
      const isa::AtomicValue result = read(after + part);
      write(memory + part, result);
      changed |= result != old;
    }
    return changed;
  }

 private:
  isa::AtomicValue read(const std::byte* from) const {
    if (element_ == sizeof(uint32_t)) return read_as<uint32_t>(from);
    isa::AtomicValue value = 0;
    std::memcpy(&value, from, element_);
    return value;
  }
  void write(std::byte* to, isa::AtomicValue value) const {
    element_ == sizeof(uint32_t) ? std::memcpy(to, &value, sizeof(uint32_t)) : std::memcpy(to, &value, element_);
  }

  const AtomicForm& form_;
  size_t size_;
  size_t element_;
  Values operand_;
  Values swap_;
};

// By far the commonest.
class AddWords {
 public:
  AddWords(const Context& context, const Step& step, LaneMask /*active*/)
      : addends_(context.at<const uint32_t>(step.slot[step.info->outputs + 1])) {}

  static constexpr size_t size() { return sizeof(uint32_t); }

  bool apply(const Storage& /*storage*/, std::byte* memory, int lane, std::byte* before, std::byte* after) const {
    const uint32_t addend = addends_[lane];
    const auto old = read_as<uint32_t>(memory);
    const uint32_t sum = old + addend;
    std::memcpy(before, &old, size());
    std::memcpy(after, &sum, size());
    std::memcpy(memory, &sum, size());
    return addend != 0;
  }

 private:
  const uint32_t* addends_;
};

// What an atomic does, once its lanes are known to lie in one storage.
template <class Rule, class Place>
void update(Context& context, const Rule& rule, const Storage& storage, LaneMask lanes, const Place& place,
            std::byte* before, std::byte* after) {
  bool changed = false;
  const auto apply = [&](int lane) {
    const size_t at = rule.size() * lane;
    changed |= rule.apply(storage, place.at(lane), lane, before + at, after + at);
  };
  if (lanes == kAllLanes) {
#pragma GCC unroll 8
    for (int lane = 0; lane < kWarpSize; ++lane) apply(lane);
  } else {
    for (const int lane : EachLane{lanes}) apply(lane);
  }
  context.warp->probe.has_polled = true;
  if (changed && storage.space != ptx::Space::local) note_progress(context);
}

// Holds nothing unless other host threads share the launch.
std::unique_lock<SpinLock> lock_for_update(const MemoryRequest& request, const Portion& portion) {
  Footprint* footprint = portion.storage->footprint;
  if (footprint == nullptr) return {};
  for (const int lane : EachLane{portion.lanes})
    footprint->add_update(request.offset(portion, lane), request.site.size);
  return footprint->lock_for_update(reinterpret_cast<const void*>(form_of(request.step).on_global));
}

template <class Rule>
[[gnu::noinline]] void by_portions(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  const Step& step = step_of(instruction);
  const AtomicForm& form = form_of(step);
  const Rule rule(context, step, active);
  MemoryRequest request(context, step, *step.info->site, form.space);
  request.read_addresses(step.all_slots[step.info->outputs]);
  request.announce(active);
  Values before;
  Values after;
  for (LaneMask rest = active; rest != 0;) {
    const Portion portion = request.next(rest);
    {
      const auto lock = lock_for_update(request, portion);
      update(context, rule, *portion.storage, portion.lanes, PortionPlace(request, portion), before.bytes, after.bytes);
    }
    if (request.site.widened) request.require_no_change_outside(portion, before.bytes, after.bytes);
    const StepAccess access = request.announce(portion, after.bytes, before.bytes);
    request.note_store(portion);
    if (concerns_spins(context, access.storage, Effect::update)) follow_for_spins(access);
    rest &= ~portion.lanes;
  }
  if (form.returns) unpack(context, step.all_slots, form, before.bytes, active);
}

// With nobody to tell, the addresses need not be made generic, and the old values go straight to their register.
template <class Address>
void add_silently(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  const Step& step = step_of(instruction);
  const uint32_t outputs = step.info->outputs;
  const PlainPlace<Address, AddWords::size()> place(context, step.slot[outputs], step.immediate, active,
                                                    Effect::update);
  if (place.storage == nullptr || !place.holds(active)) return by_portions<AddWords>(step, context, active);
  Values unwanted;
  Values after;
  update(context, AddWords(context, step, active), *place.storage, active, place,
         outputs != 0 ? context.at<std::byte>(step.slot[0]) : unwanted.bytes, after.bytes);
}

// Histograms and queues are made of these.
void add_in_shared_memory(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  const Step& step = step_of(instruction);
  const StepInfo& info = *step.info;
  const PlainPlace<uint32_t, AddWords::size()> place(context, step.slot[info.outputs], step.immediate, active,
                                                     Effect::update);
  if (place.storage == nullptr || info.site->widened || !place.holds(active))
    return by_portions<AddWords>(step, context, active);
  MemoryRequest request(context, step, *info.site, ptx::Space::shared);
  request.read_addresses(step.slot[info.outputs]);
  request.announce(active);
  Values before;
  Values after;
  update(context, AddWords(context, step, active), *place.storage, active, place, before.bytes, after.bytes);
  const Portion portion{place.storage, active, is_one_lane(active)};
  request.announce(portion, after.bytes, before.bytes);
  request.note_store(portion);
  if (form_of(step).returns) unpack(context, step.all_slots, form_of(step), before.bytes, active);
}

}  // namespace

Handler update_handler(const AtomicForm& form, bool observed) {
  if (!form.adds_words) return by_portions<AnyRule>;
  if (form.space == ptx::Space::shared)
    return observed ? vectorised<add_in_shared_memory>() : vectorised<add_silently<uint32_t>>();
  return !observed && window_of(form.space) == 0 ? vectorised<add_silently<uint64_t>>() : by_portions<AddWords>;
}

}  // namespace simtcheck::sim
