#pragma once

#include <string>

#include "sim/base/events.h"

namespace simtcheck::sim {

// "reads 7", "writes 9 over 7" or "changes 7 to 8", while the access is being announced. Empty for an async copy.
std::string lane_value_text(const WarpAccess& access, int lane);

}  // namespace simtcheck::sim
