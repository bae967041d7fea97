// `simtcheck run --shrink`, and the files that keep its schedules.
#pragma once

#include <string>

#include "cli/launcher.h"
#include "runner/run_report.h"

namespace simtcheck::cli {

// Looks for a simpler schedule that fails as the report's did. If there is one, the report becomes that run's and
// this returns true. Either way the report's `steps` say what was found. `seconds` is how long one run takes.
bool shrink(const std::vector<std::string>& command, double seconds, sim::RunReport& report);

std::string schedule_file_text(const sim::Schedule& schedule);
// Throws, naming the file and the field, if it is damaged or its choices have come to mean something else.
sim::Schedule read_schedule_file(const std::string& path);

}  // namespace simtcheck::cli
