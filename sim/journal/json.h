// Options, outcomes and their parts as JSON text.
#pragma once

#include <string>
#include <string_view>

#include "sim/base/outcome.h"

namespace simtcheck::sim {

// T is Options, Schedule, SavedSchedule, DeviceShape, Outcome or Finding. The text is one line.
template <class T>
std::string to_json_text(const T& value);

// A missing field keeps its default. Anything else that is wrong throws std::invalid_argument, which names the field
// by its path from `root`: "options.schedule.seed: expected a whole number from 0 to 18446744073709551615".
template <class T>
T from_json_text(std::string_view text, std::string_view root = {});

}  // namespace simtcheck::sim
