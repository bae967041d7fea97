// The race checker. docs/reference/races.md has the rules in full.
//
// Rule: two accesses race if they overlap, one writes, they are not morally strong, and neither comes before the
// other in the PTX memory model's causality order.
// Blind spots: it judges the execution that it sees. An ordering that this run happened to have hides a race, and an
// access is forgotten once a later one stands for it.
#pragma once

#include "sim/base/finding_sink.h"
#include "sim/check/race/race_search.h"

namespace simtcheck::sim::race {

// It keeps `Region::history`, and reads the places that the ordering gave the accesses.
class RaceChecker {
 public:
  RaceChecker(FindingSink& findings, const Timeline& timeline) : timeline_(timeline), reporter_(findings) {}

  void on(const RangeAccess& access);
  void on(const WarpAccess& access);
  void on(const RegularAccess& access);
  void on(const BulkAccess& bulk);

 private:
  Scene scene_of(Region& region) { return {timeline_, reporter_, region, History::of(region, timeline_)}; }

  const Timeline& timeline_;
  RaceReporter reporter_;
};

}  // namespace simtcheck::sim::race
