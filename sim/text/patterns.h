// The globs by which users name files and frames.
#pragma once

#include <string>

#include "sim/base/finding.h"

namespace simtcheck::sim {

// The glob may match the whole path, or what follows any of its slashes.
bool path_matches(const std::string& glob, const std::string& file);

// It may match the file, FILE:LINE or the function of the line, or of any call that is known to lead there.
bool any_frame_matches(const std::string& glob, const SourceLine& source);

}  // namespace simtcheck::sim
