// `simtcheck prove`: the search, and then the report of a failure.
#pragma once

#include "runner/explore.h"

namespace simtcheck::runner {

// Only a failing run shows the program's output. Its schedule is not shrunk yet.
RunReport prove(const Exploration& exploration, const SearchLimits& limits);

}  // namespace simtcheck::runner
