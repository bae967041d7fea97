#include "sim/host/process.h"

namespace simtcheck::sim::host {

Process::Process(const Hooks& hooks) : run(hooks.on_first_start), waiting(run, hooks.this_thread), registry(run) {
  devices_.push_back(std::make_unique<Device>(*this, 0));
}

Device& Process::device(int ordinal) const {
  require(has_device(ordinal), Error::invalid_device);
  return *devices_[ordinal];
}

void Process::begin(const Options& options) {
  traps.forget();
  run.begin(options);
  clear_devices();
}

void Process::reset(Device& device) {
  try {
    if (run.sticky_error() == Error::none) device.primary.drain();
  } catch (const Failure&) {
    run.stop_if_hung();  // Any other fault has been reported, and is no error of this call's.
  }
  run.take_stock();
  traps.forget();
  run.clear_system();
  clear_devices();  // The simulator clears all of its devices or none.
}

std::vector<Finding> Process::loose_ends() {
  run.take_stock();
  std::vector<Finding> all = run.unseen_errors().findings();
  if (!run.has_started() || !run.options().leak_check || run.sticky_error() != Error::none) return all;
  std::ranges::move(leaks(*this), std::back_inserter(all));
  return all;
}

void Process::report_loose_ends() {
  if (run.is_controlled() || (!run.has_own_work() && run.unseen_errors().size() == 0)) return;
  for (Finding& finding : loose_ends()) run.report(std::move(finding));
  run.unseen_errors() = {};
}

void Process::clear_devices() {
  for (const auto& device : devices_) device->clear();
  allocations.clear();
  hints = {};
  has_mapped_memory = false;
  captures.clear();
}

}  // namespace simtcheck::sim::host
