#include "sim/exec/calls.h"

#include <fmt/format.h>

#include <cstring>

#include "sim/base/refused.h"
#include "sim/exec/handlers.h"
#include "sim/exec/spin.h"

namespace simtcheck::sim {
namespace {

// The driver makes room for all that ptxas can count. Recursion and alloca have only cudaLimitStackSize.
void require_stack(Context& context, const Step& step, LaneMask lanes, uint64_t uncounted, uint64_t top) {
  const uint64_t limit = context.machine->stack_limit;
  if (uncounted > limit) {
    context.machine->fail(
        Fault::illegal_address,
        {.kind = Kind::out_of_bounds,
         .summary = fmt::format("stack overflow: cudaLimitStackSize gives each thread {} bytes", limit),
         .locations = {locate(*context.warp, first_lane(lanes), step, step.flow == Flow::call ? "call" : "alloca")},
         .advice = "an end to the recursion, or a larger stack from cudaDeviceSetLimit(cudaLimitStackSize, ...)."});
  }
  const uint64_t room = context.warp->stack ? context.warp->stack->size / kWarpSize : 0;
  if (top > room) {
    throw Refused(fmt::format("a thread needs more than the {} bytes of stack that the simulator has for it. Raising "
                              "cudaLimitStackSize gives it more",
                              room),
                  step.info->source());
  }
}

// Only ptxas knows which registers a call saves, so a GPU runs out of stack sooner. Its return address is one.
uint32_t recursion_bytes(const Frame& caller, const Routine& callee) {
  constexpr uint32_t kReturnAddress = 8;
  const Frame* frame = &caller;
  while (frame != nullptr && frame->routine->function != callee.function) frame = frame->caller;
  return caller.recursion_bytes + (frame != nullptr ? callee.local_size + kReturnAddress : 0);
}

// Lanes that call different functions go one function at a time.
const Routine& callee_of(Context& context, Path& path) {
  const Step& step = *path.step;
  if (const Routine* callee = std::get<CallForm>(step.info->form).callee) return *callee;
  const auto* pointers = context.at<uint64_t>(step.slot[0]);
  const int lane = first_lane(path.lanes);
  LaneMask others = 0;
  for (const int other : EachLane{path.lanes}) others |= pointers[other] != pointers[lane] ? lane_bit(other) : 0;
  if (others != 0) context.warp->split_off(path, others);

  const Symbol* symbol = context.machine->linker.function_at(pointers[lane]);
  if (symbol == nullptr || symbol->function->is_kernel) {
    context.machine->fail(Fault::illegal_address, {.kind = Kind::out_of_bounds,
                                                   .summary = "call through a pointer that is no device function's",
                                                   .locations = {locate(*context.warp, lane, step, "call")}});
  }
  if (symbol->function->body.empty())
    throw Refused(fmt::format("a call through a pointer to {}, which no PTX defines", symbol->function->name),
                  step.info->source());
  const Routine*& known = context.launch->code.called_by_pointer[{&step, symbol}];
  if (known == nullptr) known = &context.launch->code.routine(*symbol, step.info->source());
  if (context.launch->code.uses_cluster && context.block->cluster == nullptr)
    throw Refused("in a launch with no clusters, a function that is called through a pointer uses them",
                  step.info->source());
  context.launch->add_shared_variables(*context.machine, *context.block);
  return *known;
}

Frame& new_frame(Warp& warp, const Routine& routine) {
  if (warp.spare_frames.empty()) warp.spare_frames.push_back(warp.frames.emplace_back(std::make_unique<Frame>()).get());
  Frame& frame = *warp.spare_frames.back();
  warp.spare_frames.pop_back();
  if (frame.memory.size() < routine.bank_size[kFrameBank]) frame.memory = Buffer(routine.bank_size[kFrameBank]);
  frame.routine = &routine;
  frame.registers.banks[kLaunchBank] = reinterpret_cast<std::uintptr_t>(routine.literals.data()) - kLaunchBank;
  frame.registers.banks[kFrameBank] = reinterpret_cast<std::uintptr_t>(frame.memory.data()) - kFrameBank;
  clear_unset_registers(frame);
  return frame;
}

void copy_spans(Warp& warp, LaneMask lanes, const std::vector<StackSpan>& to, const Frame& to_frame,
                const std::vector<StackSpan>& from, const Frame& from_frame) {
  for (size_t index = 0; index < std::min(to.size(), from.size()); ++index) {
    Storage& stack = *warp.stack;
    const uint32_t size = std::min(to[index].size, from[index].size);
    for (const int lane : EachLane{lanes}) {
      const uint64_t target = stack_offset(warp, lane, to_frame.stack_base + to[index].offset);
      const uint64_t source = stack_offset(warp, lane, from_frame.stack_base + from[index].offset);
      std::memcpy(stack.data + target, stack.data + source, size);
      stack.defined.copy(target, stack.defined, source, size);
    }
  }
}

void leave(Warp& warp, Frame& frame, LaneMask lanes) {
  frame.inside &= ~lanes;
  if (frame.inside == 0) warp.spare_frames.push_back(&frame);
}

}  // namespace

void grow_stack(Machine& machine, Warp& warp, LaneMask lanes, uint32_t begin, uint32_t end) {
  for (const int lane : EachLane{lanes}) {
    warp.stack_top[lane] = end;
    if (begin == end) continue;
    const uint64_t offset = stack_offset(warp, lane, begin);
    machine.memory.garbage().fill(warp.stack->data + offset, end - begin, lane);
    warp.stack->defined.forget(offset, end - begin);
  }
}

void call(Context& context, Path& path) {
  Warp& warp = *context.warp;
  const Step& step = *path.step;
  const Routine& callee = callee_of(context, path);
  uint32_t top = 0;
  for (const int lane : EachLane{path.lanes}) top = std::max(top, warp.stack_top[lane]);
  const uint64_t base = round_up(top, callee.stack_alignment);
  const uint32_t recursion = recursion_bytes(*path.frame, callee);
  require_stack(context, step, path.lanes, recursion, base + callee.stack_size);

  Frame& frame = new_frame(warp, callee);
  frame.caller = path.frame;
  frame.call = &step;
  frame.depth = path.frame->depth + 1;
  frame.inside = path.lanes;
  frame.stack_base = base;
  frame.recursion_bytes = recursion;
  frame.callers_stack_top = warp.stack_top;
  if (callee.stack_base) std::fill_n(frame.registers.at<uint32_t>(*callee.stack_base), kWarpSize, kStackBegin + base);
  grow_stack(*context.machine, warp, path.lanes, base, base + callee.stack_size);
  copy_spans(warp, path.lanes, callee.parameters, frame, std::get<CallForm>(step.info->form).arguments, *path.frame);
  path.frame = &frame;
  path.step = callee.steps.data();
}

void return_to_caller(Context& context, Path& path) {
  Warp& warp = *context.warp;
  Frame& frame = *path.frame;
  copy_spans(warp, path.lanes, std::get<CallForm>(frame.call->info->form).results, *frame.caller,
             frame.routine->results, frame);
  for (const int lane : EachLane{path.lanes}) warp.stack_top[lane] = frame.callers_stack_top[lane];
  if (warp.probe.armed && warp.probe.frame == &frame) {
    // The loop that waits, if there is one, is further out.
    disarm_probe(context);
    warp.probe.deepest = frame.depth - 1;
    warp.probe.skips = 256;
  }
  path.frame = frame.caller;
  path.step = frame.call + 1;
  leave(warp, frame, path.lanes);
}

void leave_frames(Warp& warp, const Path& path) {
  for (Frame* frame = path.frame; frame != &warp.base; frame = frame->caller) leave(warp, *frame, path.lanes);
}

// Also `stacksave`, which allocates nothing.
void stack_allocate(const Instruction& instruction, Registers& registers, LaneMask active) {
  Context& context = context_of(registers);
  Warp& warp = *context.warp;
  for (const int lane : EachLane{active}) {
    const uint64_t begin = round_up(warp.stack_top[lane], instruction.immediate);
    const uint64_t size = std::min(kWindowSize, registers.at<uint64_t>(instruction.slot[1])[lane]);
    const Frame& frame = *context.frame;
    const uint64_t earlier =
        warp.stack_top[lane] - std::min(warp.stack_top[lane], frame.stack_base + frame.routine->stack_size);
    require_stack(context, step_of(instruction), lane_bit(lane), frame.recursion_bytes + earlier + size, begin + size);
    grow_stack(*context.machine, warp, lane_bit(lane), begin, begin + size);
    registers.at<uint32_t>(instruction.slot[0])[lane] = kStackBegin + begin;
  }
}

void stack_restore(const Instruction& instruction, Registers& registers, LaneMask active) {
  Warp& warp = *context_of(registers).warp;
  for (const int lane : EachLane{active}) {
    warp.stack_top[lane] =
        std::min(warp.stack_top[lane], registers.at<uint32_t>(instruction.slot[0])[lane] - kStackBegin);
  }
}

}  // namespace simtcheck::sim
