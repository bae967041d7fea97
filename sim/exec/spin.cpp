#include "sim/exec/spin.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace simtcheck::sim {
namespace {

constexpr uint32_t kMostReads = 1 << 15;
constexpr uint32_t kMostPatience = 1 << 12;

const std::vector<Register>& live_at(const Step& latch) { return std::get_if<LoopForm>(&latch.info->form)->live; }

void arm(Context& context, const Path& path, const Step& latch) {
  Warp& warp = *context.warp;
  SpinProbe& probe = warp.probe;
  if (probe.watcher == nullptr) probe.watcher = &context.machine->watches.enrol(warp);
  probe.armed = true;
  probe.read_stale = probe.crossed_barrier = false;
  probe.latch = &latch;
  probe.frame = path.frame;
  probe.lanes = path.lanes;
  probe.poll = nullptr;
  probe.age = probe.reads = 0;
  probe.registers.clear();
  for (const Register& live : live_at(latch)) {
    const std::byte* row = context.at<std::byte>(live.slot);
    probe.registers.insert(probe.registers.end(), row, row + row_size(live.width));
  }
}

bool has_come_round(const Context& context, const Path& path, const Step& latch) {
  const SpinProbe& probe = context.warp->probe;
  if (probe.latch != &latch || probe.frame != path.frame || probe.lanes != path.lanes) return false;
  const std::byte* before = probe.registers.data();
  for (const Register& live : live_at(latch)) {
    const std::byte* row = context.at<std::byte>(live.slot);
    // Other lanes' columns may belong to other registers, so only these lanes count.
    if (live.width == Width::predicate) {
      LaneMask then = 0;
      std::memcpy(&then, before, sizeof then);
      if (((then ^ *context.at<LaneMask>(live.slot)) & path.lanes) != 0) return false;
    } else if (std::memcmp(row, before, row_size(live.width)) != 0) {
      const size_t size = row_size(live.width) / kWarpSize;
      for (const int lane : EachLane{path.lanes}) {
        if (std::memcmp(row + lane * size, before + lane * size, size) != 0) return false;
      }
    }
    before += row_size(live.width);
  }
  return true;
}

// Two rounds each, with no unrest between, show that no warp is still reacting to another.
bool whole_block_idles(Warp& warp) {
  Block& block = *warp.block;
  if (std::exchange(warp.probe.block_unrest, block.unrest) != block.unrest) warp.probe.idle_rounds = 0;
  ++warp.probe.idle_rounds;
  return std::ranges::all_of(block.warps, [&](const Warp& other) {
    const bool cycles = other.probe.armed && other.probe.block_unrest == block.unrest && other.probe.idle_rounds >= 2;
    return cycles || other.lanes_in(Path::State::parked) == other.live;
  });
}

void on_cycle(Context& context, Path& path, const Step& latch) {
  Warp& warp = *context.warp;
  SpinProbe& probe = warp.probe;
  probe.age = probe.reads = 0;
  if (probe.read_stale) {
    probe.read_stale = false;
    probe.reads_fresh = true;
    return;
  }
  if (probe.crossed_barrier) {
    if (!whole_block_idles(warp)) return;
    warp.block->idlers |= lane_bit(static_cast<int>(warp.index));
  }
  if (probe.fruitless_polls <= std::exchange(probe.fruitless_when_parked, probe.fruitless_polls))
    probe.waiting_since = context.machine->watches.take_place();
  path.state = Path::State::parked;
  path.poll = probe.poll != nullptr ? probe.poll : &latch;
  probe.armed = probe.reads_fresh = false;
}

void probe_at(Context& context, Path& path, const Step& latch, bool out_of_fuel) {
  Warp& warp = *context.warp;
  SpinProbe& probe = warp.probe;
  if (probe.armed) {
    if (has_come_round(context, path, latch)) return on_cycle(context, path, latch);
    if (++probe.age < probe.patience) return;
    const uint32_t patience = std::min(2 * probe.patience, kMostPatience);
    disarm_probe(context);
    probe.patience = patience;
    // A long honest loop spends a small part of its time under the probe.
    if (context.machine->options.schedule.version < 3) {
      warp.latch_fuel = std::max(Warp::kLatchFuel, static_cast<int32_t>(16 * patience));
    } else {
      // The fuel is left alone: lanes part by it, and that must not depend on when other warps disturb the probe.
      probe.rest = 16 * patience / Warp::kLatchFuel;
    }
  }
  if (!latch.polls && !out_of_fuel) return;
  if (!latch.polls && probe.rest != 0) {
    --probe.rest;
    return;
  }
  if (probe.skips != 0 && path.frame->depth > probe.deepest) {
    --probe.skips;
    return;
  }
  arm(context, path, latch);
}

// For loops that never repeat a state.
void check_step_budgets(Context& context, const Step& latch) {
  Machine& machine = *context.machine;
  const uint64_t budget = machine.options.max_steps;
  const Progress& progress = context.progress;
  constexpr uint64_t kFewestPolls = 1 << 14;
  std::string evidence;
  if (progress.polls_since_change > std::max(kFewestPolls, budget / 1024)) {
    evidence = fmt::format("{} rounds of polling changed no memory", progress.polls_since_change);
  } else if (progress.polls_since_result > std::max(4 * kFewestPolls, budget / 256)) {
    evidence = fmt::format("{} rounds of polling stored no result and ended no thread", progress.polls_since_result);
  } else if (context.instructions - progress.instructions_at_exit > budget) {
    evidence = fmt::format("over {} warp instructions ended no thread", budget);
  } else {
    return;
  }
  machine.observers.emit(BudgetSpent{context, latch, evidence});
  throw DeviceFault{Fault::hang};
}

}  // namespace

bool pass_latch(Context& context, Path& path, const Step& latch) {
  Warp& warp = *context.warp;
  SpinProbe& probe = warp.probe;
  const bool out_of_fuel = warp.latch_fuel <= 0;
  if (out_of_fuel) warp.latch_fuel = Warp::kLatchFuel;
  probe_at(context, path, latch, out_of_fuel);
  if (path.state == Path::State::parked) return false;

  // A loop that counts as it spins never parks. It lets other warps run often, and its own other lanes now and then:
  // more often would part the lanes of honest loops for no reason.
  bool yields = out_of_fuel;
  bool holds = out_of_fuel && ++probe.long_runs % 16 == 0;
  if (latch.polls && std::exchange(probe.has_polled, false)) {
    Progress& progress = context.progress;
    ++progress.polls_since_change;
    ++progress.polls_since_result;
    ++probe.fruitless_polls;
    ++probe.polls;
    yields |= probe.fruitless_polls % 8 == 0 || probe.polls % 256 == 0;
    holds |= probe.fruitless_polls % 64 == 0 || probe.polls % 1024 == 0;
  }
  if (yields) check_step_budgets(context, latch);
  if (holds) path.state = Path::State::held;
  return yields;
}

void retire_probe(Machine& machine, Warp& warp) {
  Watcher* watcher = warp.probe.watcher;
  if (watcher == nullptr) return;
  machine.watches.dismiss(*watcher);
  warp.probe = {.registers = std::move(warp.probe.registers)};
  warp.block->idlers = 0;
}

void watch(Context& context, const Step& step, Storage& storage, uint64_t offset, uint64_t size) {
  SpinProbe& probe = context.warp->probe;
  if (!probe.armed || (storage.space != ptx::Space::global && storage.space != ptx::Space::shared)) return;
  if (++probe.reads > kMostReads) return disarm_probe(context);
  if (probe.poll == nullptr || step.info->site->order != Order::plain) {
    probe.last_poll = probe.poll = &step;
    probe.polled = storage.address + offset;
  }
  context.machine->watches.add(*probe.watcher, storage, offset, size);
}

void note_change(Context& context, Storage& storage, uint64_t offset, uint64_t size) {
  disarm_probe(context);
  if (storage.space != ptx::Space::local) note_progress(context);
  if (storage.watches) context.machine->watches.wake(storage, offset, size);
}

void follow_for_spins(const StepAccess& access) {
  const size_t size = access.site->size;
  const bool as_one = access.contiguous && access.site->effect != Effect::update;
  const LaneMask lanes = access.threads.lanes;
  const size_t length = as_one ? size * std::popcount(lanes) : size;
  for (const int lane : EachLane{as_one ? lanes & -lanes : lanes}) {
    const uint64_t offset = access.offset(lane);
    const std::byte* old = access.before != nullptr ? access.before + size * lane : access.storage.data + offset;
    // A store that changes nothing is watched too: another's store would make it a change.
    if (access.site->effect == Effect::read || std::memcmp(old, access.values + size * lane, length) == 0) {
      watch(access.context, access.step, access.storage, offset, length);
    } else {
      note_change(access.context, access.storage, offset, length);
    }
  }
}

}  // namespace simtcheck::sim
