// The race checker and the weak memory model. docs/races.md has the rules in full.
//
// Rule: two accesses race if they overlap, one writes, they are not morally strong, and neither comes before the
// other in the PTX memory model's causality order.
// Blind spots: it judges the execution that it sees. An ordering that this run happened to have hides a race, and an
// access is forgotten once a later one stands for it.
#pragma once

#include <memory>

#include "sim/base/finding_sink.h"
#include "sim/check/events.h"

namespace simtcheck::sim {

// One for each run. It takes over `Region::history` and `BlockIdentity::ordering`, which must be empty at first.
std::unique_ptr<Observer> make_race_checker(FindingSink& findings, StaleChooser& chooser);

}  // namespace simtcheck::sim
