// mbarrier and the asynchronous copies. A copy moves its data when it is issued.
#include <cstring>

#include "sim/exec/handlers.h"
#include "sim/exec/request.h"
#include "sim/exec/spin.h"
#include "sim/isa/lanewise.h"

namespace simtcheck::sim {
namespace {

using Use = MbarrierAction::Type;

// The object's eight bytes. The ISA leaves their layout open.
struct Mbarrier {
  int64_t pending : 21;
  int64_t expected : 21;
  int64_t bytes : 21;
  uint64_t phase : 1;
};
static_assert(sizeof(Mbarrier) == sizeof(uint64_t));

// One thread's visit to an mbarrier.
class MbarrierVisit {
 public:
  MbarrierVisit(Context& context, const Step& step, int lane, uint64_t generic, bool initialises)
      : context_(context), request_(context, step, *step.info->site, ptx::Space::shared), lane_(lane) {
    request_.address[lane] = generic;
    storage_ = &request_.resolve(lane, sizeof state, sizeof state);
    offset_ = generic - storage_->address;
    std::memcpy(&state, storage_->data + offset_, sizeof state);
    if (initialises) return;
    context.machine->observers.emit(
        Consumed{context, step, lane, *storage_, offset_, sizeof state, "is used as an mbarrier"});
  }

  void tell(MbarrierUsed::Type type) {
    context_.machine->observers.emit(MbarrierUsed{type, context_.threads(lane_bit(lane_)), name()});
  }
  uint64_t name() const { return request_.address[lane_] - kSharedWindow; }
  void watch_it() { watch(context_, request_.step, *storage_, offset_, sizeof state); }

  void initialise(uint32_t count) {
    state = {.pending = count, .expected = count};
    std::array<uint64_t, kWarpSize> values{};
    values[lane_] = std::bit_cast<uint64_t>(state);
    request_.announce({storage_, lane_bit(lane_), true}, reinterpret_cast<std::byte*>(values.data()), nullptr);
    tell(MbarrierUsed::Type::init);
    storage_->defined.define(offset_, sizeof state);
  }

  void invalidate() { storage_->defined.forget(offset_, sizeof state); }

  void store() {
    context_.machine->observers.emit(MbarrierChanged{context_, request_.step, lane_, state.pending});
    if (state.pending == 0 && state.bytes == 0) {
      state.pending = state.expected;
      state.phase ^= 1;
      tell(MbarrierUsed::Type::complete);
    }
    std::memcpy(storage_->data + offset_, &state, sizeof state);
    note_change(context_, *storage_, offset_, sizeof state);
  }

  Mbarrier state{};

 private:
  Context& context_;
  MemoryRequest request_;
  int lane_;
  Storage* storage_;
  uint64_t offset_;
};

// Returns the token, which is the state before.
uint64_t change(MbarrierVisit& visit, MbarrierAction action, uint32_t amount) {
  const auto token = std::bit_cast<uint64_t>(visit.state);
  Mbarrier& state = visit.state;
  if (action.type == Use::init) visit.initialise(amount);
  if (action.type == Use::expect_tx || action.expects) state.bytes += amount;
  if (action.type == Use::complete_tx) state.bytes -= amount;
  if (action.type == Use::arrive) {
    const uint32_t arrivals = action.expects ? 1 : amount;
    visit.tell(MbarrierUsed::Type::arrive);
    state.pending -= arrivals;
    if (action.drops) state.expected -= arrivals;
  }
  if (action.type == Use::copies_arrive) {
    visit.tell(MbarrierUsed::Type::copies_arrive);
    if (action.counts) state.pending -= 1;
  }
  action.type == Use::inval ? visit.invalidate() : visit.store();
  return token;
}

void copy_bytes(Context& context, Storage& to, uint64_t to_offset, const Storage& from, uint64_t from_offset,
                uint64_t size) {
  std::memmove(to.data + to_offset, from.data + from_offset, size);
  to.defined.copy(to_offset, from.defined, from_offset, size);
  note_change(context, to, to_offset, size);
}

void announce(MemoryRequest& request, LaneMask lanes, std::byte* values) {
  request.announce(lanes);
  for (LaneMask rest = request.context.machine->observers.heard<StepAccess>() ? lanes : 0; rest != 0;) {
    const Portion portion = request.next(rest);
    request.announce(portion, values, nullptr);
    rest &= ~portion.lanes;
  }
}

}  // namespace

void mbarrier(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  const Step& step = step_of(instruction);
  const auto action = isa::options_of<MbarrierAction>(step);
  const Slot* inputs = step.all_slots + step.info->outputs;
  const bool waits = action.type == Use::wait || action.type == Use::wait_parity;
  LaneMask complete = 0;
  for (const int lane : EachLane{active}) {
    MbarrierVisit visit(context, step, lane, registers.at<uint64_t>(inputs[0])[lane], action.type == Use::init);
    if (!waits) {
      const uint64_t token = change(visit, action, registers.at<uint32_t>(inputs[1])[lane]);
      if (step.info->outputs != 0) registers.at<uint64_t>(step.slot[0])[lane] = token;
      continue;
    }
    const uint64_t phase = action.type == Use::wait
                               ? std::bit_cast<Mbarrier>(registers.at<uint64_t>(inputs[1])[lane]).phase
                               : registers.at<uint32_t>(inputs[1])[lane] & 1;
    visit.watch_it();
    if (phase == visit.state.phase) continue;
    complete |= lane_bit(lane);
    visit.tell(MbarrierUsed::Type::wait);
  }
  if (!waits) return;
  isa::write_predicate(registers, step.slot[0], complete, active);
  if (complete == active) return;
  context.warp->probe.last_poll = &step;
  context.warp->probe.has_polled = true;
  context.must_reselect = context.wants_yield = true;
}

void mbarrier_pending_count(const Instruction& instruction, Registers& registers, LaneMask active) {
  for (const int lane : EachLane{active}) {
    registers.at<uint32_t>(instruction.slot[0])[lane] =
        std::bit_cast<Mbarrier>(registers.at<uint64_t>(instruction.slot[1])[lane]).pending;
  }
}

// Bytes past the source's size are filled with zeros, and are not read.
void async_copy(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  const Step& step = step_of(instruction);
  const CopyForm& form = std::get<CopyForm>(step.info->form);
  MemoryRequest to(context, step, *step.info->site, form.to);
  MemoryRequest from(context, step, *form.source, form.from);
  std::copy_n(registers.at<uint64_t>(step.slot[0]), kWarpSize, to.address);
  std::copy_n(registers.at<uint64_t>(step.slot[1]), kWarpSize, from.address);
  const uint32_t size = to.site.size;
  const auto given = [&](int lane) { return std::min(size, registers.at<uint32_t>(step.slot[2])[lane]); };
  constexpr size_t kWidest = 16;
  alignas(64) std::byte values[kWarpSize * kWidest] = {};
  std::array<Storage*, kWarpSize> targets{};
  std::array<Storage*, kWarpSize> sources{};
  LaneMask whole = 0;
  for (const int lane : EachLane{active}) {
    targets[lane] = &to.resolve(lane, size, size);
    if (given(lane) == 0) continue;
    Storage& source = *(sources[lane] = &from.resolve(lane, given(lane), size));
    std::memcpy(values + size_t{size} * lane, source.data + (from.address[lane] - source.address), given(lane));
    if (given(lane) == size) {
      whole |= lane_bit(lane);
    } else {
      from.announce_bytes(lane, source, given(lane), 0, false);
    }
  }
  announce(from, whole, nullptr);
  announce(to, active, values);
  for (const int lane : EachLane{active}) {
    Storage& target = *targets[lane];
    const uint64_t offset = to.address[lane] - target.address;
    std::memcpy(target.data + offset, values + size_t{size} * lane, size);
    target.defined.define(offset, size);
    if (const Storage* source = sources[lane])
      target.defined.copy(offset, source->defined, from.address[lane] - source->address, given(lane));
    note_change(context, target, offset, size);
  }
}

// PTX ISA, "discard": a weak write of a value that nothing can rely on.
void discard(const Instruction& instruction, Registers& registers, LaneMask active) {
  constexpr uint64_t kLine = 128;
  Context& context = context_of(registers);
  const Step& step = step_of(instruction);
  MemoryRequest request(context, step, *step.info->site, ptx::Space::global);
  for (const int lane : EachLane{active}) {
    request.address[lane] = registers.at<uint64_t>(step.slot[0])[lane];
    Storage& storage = request.resolve(lane, kLine, kLine);
    request.announce_bytes(lane, storage, kLine, 0, false);
    const uint64_t offset = request.address[lane] - storage.address;
    context.machine->memory.garbage().fill(storage.data + offset, kLine, offset / kLine);
    storage.defined.forget(offset, kLine);
    note_change(context, storage, offset, kLine);
  }
}

void bulk_copy(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  const Step& step = step_of(instruction);
  const CopyForm& form = std::get<CopyForm>(step.info->form);
  constexpr uint32_t kUnit = 16;
  for (const int lane : EachLane{active}) {
    const uint32_t size = registers.at<uint32_t>(step.slot[2])[lane];
    if (size % kUnit != 0) {
      context.machine->fail(Fault::misaligned_address, {.kind = Kind::misaligned,
                                                        .summary = "a bulk copy's size is not a multiple of 16",
                                                        .locations = {locate(*context.warp, lane, step, "bulk copy")}});
    }
    if (size == 0) continue;
    const uint64_t signal = form.signals_mbarrier ? registers.at<uint64_t>(step.slot[3])[lane] : kSharedWindow;
    const auto reach = [&](const Site& site, ptx::Space space, Slot slot) {
      MemoryRequest request(context, step, site, space);
      request.address[lane] = registers.at<uint64_t>(slot)[lane];
      Storage& storage = request.resolve(lane, size, kUnit);
      const uint64_t offset = request.address[lane] - storage.address;
      request.announce_bytes(lane, storage, size, signal - kSharedWindow, true);
      return std::pair{&storage, offset};
    };
    const auto [from, from_offset] = reach(*form.source, form.from, step.slot[1]);
    const auto [to, to_offset] = reach(*step.info->site, form.to, step.slot[0]);
    if (form.reduce == nullptr) copy_bytes(context, *to, to_offset, *from, from_offset, size);
    for (uint32_t at = 0; form.reduce != nullptr && at < size; at += form.element) {
      isa::AtomicValue old = 0;
      isa::AtomicValue operand = 0;
      std::memcpy(&old, to->data + to_offset + at, form.element);
      std::memcpy(&operand, from->data + from_offset + at, form.element);
      old = form.reduce(old, operand, 0);
      std::memcpy(to->data + to_offset + at, &old, form.element);
      note_change(context, *to, to_offset + at, form.element);
    }
    if (!form.signals_mbarrier) continue;
    MbarrierVisit visit(context, step, lane, signal, false);
    change(visit, {.type = Use::complete_tx}, size);
  }
}

void async_commit(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  context.machine->observers.emit(CopiesCommitted{context.threads(active), (instruction.immediate & 1) != 0});
}

void async_wait(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  context.machine->observers.emit(CopiesAwaited{context.threads(active), (instruction.immediate & 1) != 0,
                                                static_cast<uint32_t>(instruction.immediate >> 1)});
}

}  // namespace simtcheck::sim
