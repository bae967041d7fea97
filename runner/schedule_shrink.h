// Reduces a failing schedule to the few departures from the serial one that the failure needs.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runner/budget.h"
#include "sim/base/outcome.h"

namespace simtcheck::runner {

// Runs the program under these options. Gives the outcome if it fails in the same way as before.
using Rerun = std::function<std::optional<sim::Outcome>(const sim::Options&)>;

struct ShrunkSchedule {
  sim::Schedule schedule;                  // Serial, with forced choices.
  std::vector<sim::RecordedChoice> steps;  // Those choices, with where and when each was made.
  size_t recorded = 0;                     // How many there were at first.
};

// `failing` are the options of a run that failed. Gives nothing if no list of choices repeats the failure, as when
// the recording is too long: the seed is then the only way to repeat it.
std::optional<ShrunkSchedule> shrink_schedule(const sim::Options& failing, const Rerun& rerun, Budget& budget);

}  // namespace simtcheck::runner
