// Host threads and the device: one lock, and the ways in which the device gets to run.
#pragma once

#include "sim/base/stream_clock.h"

namespace simtcheck::sim::runtime {

// Held for the length of a runtime call.
class CallLock {
 public:
  CallLock();
  CallLock(const CallLock&) = delete;
  ~CallLock();
};

// Runs the device until `clock` is over, and fails with the sticky error if it faults.
// Other threads may make calls meanwhile, so references to streams, events and graphs do not survive this.
void wait_for(const StreamClock& clock);

// Runs the device for a bounded time, and says whether `clock` is over.
bool poll(const StreamClock& clock);

// Says that work was queued whose effect the host could see with no further call, in mapped memory or by a host
// function. If the host then stays silent for long, a background thread runs the device.
void watch_for_silent_host();

}  // namespace simtcheck::sim::runtime
