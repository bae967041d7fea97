// One program under many schedules, and the search for a simpler schedule that fails alike.
#pragma once

#include "runner/launch.h"
#include "runner/run_report.h"

namespace simtcheck::runner {

struct Exploration {
  Launch launch;  // Of the first schedule. The others take the seeds that follow.
  uint64_t schedules = 1;
  bool allow_no_launches = false;
  uint64_t jobs = 1;
  bool makes_baseline = false;  // Findings go to RunReport::baseline, and stop nothing.
};

// Stops at the first schedule that does not pass. A program that cannot be started is a refusal in the report.
RunReport explore(const Exploration& exploration);

// Looks for a simpler schedule that fails as the report's did. If there is one, the report becomes that run's and
// this returns true. Either way the report's `steps` say what was found.
bool shrink(const std::vector<std::string>& command, RunReport& report);

// If the program failed with no finding, and that can be had quickly, fills in the report's `steps` alone.
void explain_wrong_result(const std::vector<std::string>& command, RunReport& report);

// What the command exits with.
int status_of(const RunReport& report);

}  // namespace simtcheck::runner
