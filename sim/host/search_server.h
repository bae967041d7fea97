// The program's end of sim/journal/search_link.h.
#pragma once

#include <optional>

#include "sim/base/outcome.h"

namespace simtcheck::sim::host {

// Whether the launcher wants this process to make its search's runs.
bool is_asked_to_serve();

// Returns in a new copy of the process for each run, with the choices to force. The process must have one thread.
std::vector<Choice> serve_search();

// Ends such a run.
void tell_of_run(const Outcome& totals, bool is_clean);

}  // namespace simtcheck::sim::host
