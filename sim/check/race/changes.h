#pragma once

#include "sim/base/events.h"
#include "sim/memory/region.h"

namespace simtcheck::sim::race {

// The lanes of a write or update that store another value than the one there, which may be an earlier lane's.
LaneMask changing_lanes(const WarpAccess& access);
// Right only if no two lanes store to one address. Such an access has a race, and never stays a RegularAccess.
LaneMask changing_lanes(const RegularAccess& access);

}  // namespace simtcheck::sim::race
