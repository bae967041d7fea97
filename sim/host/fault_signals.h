// The two signals that page traps work by, shared with whatever handlers the program has for them.
#pragma once

#include <csignal>
#include <cstdint>

namespace simtcheck::sim::host {

struct PageFault {
  uint64_t address = 0;
  bool writes = false;
};

class FaultHandler {
 public:
  enum class Next : uint8_t { not_ours, go_on, step };

  virtual Next on_fault(const PageFault& fault) = 0;
  // The instruction after Next::step has run. Returns false if this thread took no such step.
  virtual bool on_step() = 0;

 protected:
  ~FaultHandler() = default;
};

// From now on, and for good. Returns false on a processor whose faults we cannot read.
bool handle_faults(FaultHandler& handler);
// A debugger keeps the steps for itself.
bool can_step();

// Where the program's own action for a signal is kept while we handle it. Null for any other signal.
struct sigaction* programs_action(int signal);

}  // namespace simtcheck::sim::host
