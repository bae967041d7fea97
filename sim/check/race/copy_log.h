// The copies and memsets on a region that a later operation may still race with.
#pragma once

#include <memory>
#include <vector>

#include "sim/check/intervals.h"
#include "sim/check/race/access.h"
#include "sim/order/timeline.h"

namespace simtcheck::sim::race {

class CopyLog {
 public:
  void add(const std::shared_ptr<Operation>& copy, Span bytes, RangeEffect effect);
  void forget_dead(const Timeline& timeline);
  bool all_precede(const Operation& later) const;

  // Calls `visit(copy, effect, overlap)` for each one on `bytes` that conflicts and that streams leave unordered.
  template <class Visit>
  void for_each_rival(const Operation& later, Span bytes, bool writes, Visit visit) const {
    for (const Track& track : tracks_) {
      if ((!writes && track.effect == RangeEffect::read) || precedes(*track.last, later)) continue;
      track.pieces.each_in(bytes.begin, bytes.end, [&](const auto& copy, uint64_t begin, uint64_t end) {
        if (!precedes(*copy, later)) visit(*copy, track.effect, order::span_of(begin, end - begin));
      });
    }
  }

 private:
  // One stream's reads, or its writes. The latest on each byte stands for those before it.
  struct Track {
    RangeEffect effect;
    std::shared_ptr<const Operation> last;
    Intervals<std::shared_ptr<const Operation>> pieces;
  };

  static bool precedes(const Operation& copy, const Operation& later) { return &copy == &later || later.follows(copy); }

  std::vector<Track> tracks_;
};

}  // namespace simtcheck::sim::race
