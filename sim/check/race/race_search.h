// Checks one access against a region's history.
#pragma once

#include "sim/check/race/history.h"
#include "sim/check/race/race_reporter.h"

namespace simtcheck::sim::race {

struct Scene {
  const Timeline& timeline;
  RaceReporter& reporter;
  const Region& region;
  History& history;
};

// `changing` has the lanes that write another value than was there.
void search_shadow(const Scene& scene, const BlockOrder& block, const Access& run, LaneMask changing);
// For a load through the read-only cache, which its own launch's stores do not reach, however they are ordered.
void search_own_writes(const Scene& scene, const BlockOrder& block, const Access& run);
// For an access in another proxy, which ordinary writes reach only through a fence.
void search_unfenced_writes(const Scene& scene, const BlockOrder& block, const Access& run);
void search_copies(const Scene& scene, const BlockOrder& block, const Access& run);
// For a copy, memset or free.
void search_range(const Scene& scene, const Operation& operation, Span bytes, RangeEffect effect);

}  // namespace simtcheck::sim::race
