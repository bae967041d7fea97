#pragma once

#include <string>

struct Result {
  unsigned got;
  unsigned expected;
};

// Each passes when warps run in order, but for "tickets", "many-tickets" and "garbage": those give a number that
// depends on the seed, and expect 0.
Result run_scenario(const std::string& name);
