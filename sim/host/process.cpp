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
  run.begin(options);
  clear_devices();
}

void Process::reset(Device& device) {
  try {
    if (run.sticky_error() == Error::none) device.primary.drain();
  } catch (const Failure&) {
    run.stop_if_hung();  // Any other fault has been reported, and is no error of this call's.
  }
  run.clear_system();
  clear_devices();  // The simulator clears all of its devices or none.
}

void Process::clear_devices() {
  for (const auto& device : devices_) device->clear();
  allocations.clear();
  has_mapped_memory = false;
  captures.clear();
}

}  // namespace simtcheck::sim::host
