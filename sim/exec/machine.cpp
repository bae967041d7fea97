#include "sim/exec/machine.h"

#include "sim/base/refused.h"

namespace simtcheck::sim {

Machine::Machine(const Options& options, FindingSink& findings, GlobalMemory& memory, Linker& linker,
                 Scheduler& scheduler)
    : options(options),
      findings(findings),
      memory(memory),
      linker(linker),
      scheduler(scheduler),
      watches(scheduler, options.schedule) {
  if (options.checks)
    observers.subscribe(
        ordering.emplace(options.schedule.version > 1));  // First, so that observers find it up to date.
}

void Machine::fail(Fault fault, Finding finding) {
  findings.report(std::move(finding));
  throw DeviceFault{fault};
}

void Machine::fail(const IllegalAccess& access) {
  observers.emit(access);
  throw DeviceFault{access.address % access.alignment != 0 ? Fault::misaligned_address : Fault::illegal_address};
}

Storage& Machine::allocate_zeroed(uint64_t size) {
  Storage* storage = memory.allocate(size, MemoryType::device, HostSite::none);
  if (storage == nullptr) throw Refused("the simulated device has no memory left");
  storage->zero();
  storage->defined.define(0, size);
  return *storage;
}

void Machine::release(Storage& storage, std::string_view freed_by, HostSite site) {
  watches.wake(storage, 0, storage.size);
  memory.release(storage, freed_by, site);
}

}  // namespace simtcheck::sim
