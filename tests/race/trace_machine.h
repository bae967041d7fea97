// Turns any list of numbers into a well-formed trace of events, and shows it to both race checkers.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace simtcheck::sim {

struct TraceResult {
  std::string disagreement;  // Empty if there was none. Else the events that led to it, and what it was.
  int quiet_steps = 0;
  int noted_steps = 0;
  int races = 0;
  int stale_loads = 0;
};

// `mix` picks the kinds of event that the trace has. A step that races is checked and then left out, so that each
// is judged after a past with notes at most, where the two checkers must agree exactly.
TraceResult compare_checkers(uint64_t mix, std::span<const uint64_t> steps);

}  // namespace simtcheck::sim
