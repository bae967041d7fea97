// The files of `run --save-schedule`. Every later release must follow what this one writes.
#pragma once

#include <string>

#include "sim/base/options.h"

namespace simtcheck::runner {

std::string schedule_file_text(const sim::Schedule& schedule);
// Throws, naming the file and the field, if it is damaged or its choices have come to mean something else.
sim::Schedule read_schedule_file(const std::string& path);

}  // namespace simtcheck::runner
