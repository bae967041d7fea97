// A shrunk schedule, told to people and to Perfetto.
#pragma once

#include <string>
#include <vector>

#include "sim/base/outcome.h"

namespace simtcheck::runner {

// The steps in order, with their source lines. It ends in a newline.
std::string tell_steps(const std::vector<sim::RecordedChoice>& steps, sim::Policy policy);

// The outcome's choices and findings in the Trace Event format, which ui.perfetto.dev opens. Each warp has a track,
// and one warp instruction shows as a microsecond.
std::string perfetto_trace(const sim::Outcome& outcome);

}  // namespace simtcheck::runner
