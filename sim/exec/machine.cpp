#include "sim/exec/machine.h"

#include "sim/base/refused.h"
#include "sim/check/race/race_checker.h"
#include "sim/exec/spin.h"

namespace simtcheck::sim {

Machine::Machine(const Options& options, FindingSink& findings, GlobalMemory& memory, Linker& linker)
    : options(options),
      findings(findings),
      memory(memory),
      linker(linker),
      scheduler(options, [this](RecordedChoice& choice) { annotate(choice); }),
      uninitialized(findings),
      counts_steps(options.coverage || options.profile) {
  context.machine = this;
  if (options.profile) profiler.emplace();
}

void Machine::start_checkers() {
  if (options.checks) observer = make_race_checker(findings, *this);
}

void Machine::forget_work() {
  scheduler.drop_all();
  for (Watcher& watcher : watchers) watcher.warp = nullptr;
  context.quantum = context.turn_length = 0;
  last_step = nullptr;
  heap_used = 0;
}

uint32_t Machine::choose_age(int /*lane*/, uint32_t allowed) {
  SpinProbe& probe = context.warp->probe;
  if (probe.armed && probe.reads_fresh) return 0;
  if (stale_chosen_at_ != cycles()) {
    stale_chosen_at_ = cycles();
    stale_age_ = scheduler.stale_age(*context.warp, context.warp->steps + context.visible_done(), allowed);
  }
  probe.read_stale |= stale_age_ != 0;
  return std::min(stale_age_, allowed - 1);
}

void Machine::annotate(RecordedChoice& choice) const {
  choice.time = instructions;
  if (last_step == nullptr || choice.choice.at.warp >= Task::kNotAWarp) return;
  choice.source = last_step->info->source();
  choice.kernel = last_kernel;
}

Storage& Machine::allocate_zeroed(uint64_t size) {
  Storage* storage = memory.allocate(size, MemoryType::device, HostSite::none);
  if (storage == nullptr) throw Refused("the simulated device has no memory left");
  storage->zero();
  storage->defined.define(0, size);
  return *storage;
}

void Machine::release(Storage& storage, std::string_view freed_by, HostSite site) {
  wake_watchers(*this, storage, 0, storage.size);
  memory.release(storage, freed_by, site);
}

bool Machine::first_report(const Step& step, const Step* other) {
  return options.checks && context.launch->operation->checked && reported_.emplace(&step, other).second;
}

void Machine::fail(Fault fault, Finding finding) {
  findings.report(std::move(finding));
  throw DeviceFault{fault};
}

Location locate(const Warp& warp, int lane, const Step& step, std::string action) {
  const StreamOperation& launch = *warp.block->launch;
  return {.action = std::move(action),
          .actor = thread_name(launch, warp.block->index, warp.index * kWarpSize + lane),
          .source = step.info->source(),
          .kernel = std::string(launch.name),
          .host = launch.host};
}

}  // namespace simtcheck::sim
