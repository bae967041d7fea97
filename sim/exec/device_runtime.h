// Dynamic parallelism: the streams, events, launches and copies of a kernel's own threads.
#pragma once

#include "sim/exec/context.h"

namespace simtcheck::sim {

// These lanes of the running warp are exiting. A launch of theirs may have failed with nobody asking.
void report_unseen_errors(Context& context, LaneMask lanes);

}  // namespace simtcheck::sim
