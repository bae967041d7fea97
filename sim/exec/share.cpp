#include "sim/exec/share.h"

#include "sim/exec/interpreter.h"
#include "sim/exec/spread.h"

namespace simtcheck::sim {
namespace {

// Updates go into footprints before they are made, and so before they are announced.
struct FootprintKeeper {
  static void on(const StepAccess& access) {
    Footprint* footprint = access.storage.footprint;
    if (footprint == nullptr) return;
    const Site& site = *access.site;
    if (site.effect != Effect::update) {
      access.each_stretch(
          [&](uint64_t offset, uint64_t size) { footprint->add_plain(offset, size, site.effect == Effect::write); });
    } else if (site.reaches_host && access.storage.host_visible()) {
      throw NeedsOneThread{};  // It may be a signal to the host.
    }
  }

  static void on(const RegularStep& access) {
    Footprint* footprint = access.storage.footprint;
    if (footprint == nullptr) return;
    const bool writes = access.site->effect == Effect::write;
    access.each_stretch([&](uint64_t offset, uint64_t size) { footprint->add_plain(offset, size, writes); });
  }

  static void on(const BulkAccess& access) {
    if (Footprint* footprint = static_cast<Storage*>(access.region)->footprint)
      footprint->add_plain(access.offset, access.size, access.site->effect != Effect::read);
  }
};

// On one thread the step budget covers all the blocks that run at once, so each block here has its part of it.
Options options_of_share(const Options& whole, const Launch& launch) {
  const uint64_t resident = Occupancy(whole.device, false).count_fitting(launch.room);
  return {.schedule = {.seed = whole.schedule.seed, .policy = Policy::serial},
          .device = whole.device,
          .max_steps = whole.max_steps / std::clamp<uint64_t>(resident, 1, launch.blocks_in_grid())};
}

}  // namespace

Share::Share(const Machine& whole, const Launch& launch, Ledger& ledger)
    : ledger_(ledger),
      operation_(*launch.operation),
      memory_(whole.memory, std::bind_front(&Share::mirror_of, this)),
      scheduler_(Options{}, nullptr, {}),
      machine_(options_of_share(whole.options, launch), *this, memory_, whole.linker, scheduler_),
      launch_(launch.kernel, launch.shape, {}, launch.room) {
  machine_.runs_a_share = true;
  machine_.images = whole.images;
  machine_.stack_limit = whole.stack_limit;
  machine_.awaited = whole.awaited;
  machine_.observers.add<FootprintKeeper>();
  whole.add_observers(machine_);
  machine_.observers.emit(KernelQueued{launch.kernel});
  machine_.observers.emit(OperationStarted{operation_});
  context_.machine = &machine_;
  std::copy_n(launch.parameters.data, launch.parameters.size, launch_.parameters.data);
  launch_.begin(context_, operation_);
}

void Share::report(Finding /*finding*/) { throw NeedsOneThread{}; }

Storage* Share::mirror_of(Storage& original) {
  if (original.host_accessed_before > operation_.number) throw NeedsOneThread{};
  const auto [entry, is_new] = mirrors_.try_emplace(&original);
  if (is_new) ledger_.open(entry->second, original);
  return &entry->second;
}

void Share::run_blocks(uint64_t begin, uint64_t end, const std::function<void()>& between_turns) {
  launch_.skip_to(begin);
  for (uint64_t block = begin; block < end; ++block) run_block(between_turns);
  Outcome outcome;
  machine_.observers.emit(Summing{outcome});
  // The history of an undefined value means something only to the checker that made it.
  const auto took_undefined = [](const auto& entry) { return entry.second.defined.took_undefined(); };
  if (!outcome.one_schedule_decides || std::ranges::any_of(mirrors_, took_undefined)) throw NeedsOneThread{};
}

void Share::run_block(const std::function<void()>& between_turns) {
  constexpr uint64_t kInstructionsBetweenPauses = 1 << 13;
  Block& block = launch_.start_block(context_, 0);
  for (Warp& warp : block.warps) scheduler_.make_ready(warp);
  while (Task* task = scheduler_.pick()) {
    run_warp(context_, static_cast<Warp&>(*task), false);
    if (context_.instructions < next_pause_) continue;
    next_pause_ = context_.instructions + kInstructionsBetweenPauses;
    between_turns();
  }
  if (block.live_warps != 0) throw NeedsOneThread{};
  launch_.end_block(machine_, block, *context_.last_step);
}

}  // namespace simtcheck::sim
