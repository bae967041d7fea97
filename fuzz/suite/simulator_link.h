// The simulator's control interface, found at run time.
#pragma once

#include <string>

#include "sim/journal/control.h"
#include "simtcheck/simulator.h"

namespace simtcheck::fuzz {

class SimulatorLink {
 public:
  SimulatorLink();
  bool present() const { return begin_ != nullptr && outcome_ != nullptr; }

  void begin(std::string options);
  const char* outcome() const { return outcome_(); }

  // These two begin the run again with changed options, so they throw if it has launched a kernel.
  void use_device(const Device& device);
  void start_profile();
  Profile profile() const;

 private:
  decltype(&simtcheck_sim_begin) begin_;
  decltype(&simtcheck_sim_outcome) outcome_;
  std::string options_;
};

}  // namespace simtcheck::fuzz
