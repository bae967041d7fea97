// The copies and memsets on a region that a later operation may still race with.
#pragma once

#include <map>
#include <memory>
#include <vector>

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
      for (auto at = track.pieces.upper_bound(bytes.begin); at != track.pieces.end(); ++at) {
        const auto& [end, piece] = *at;
        if (piece.begin >= bytes.end) break;
        if (!precedes(*piece.copy, later)) visit(*piece.copy, track.effect, bytes & Span{piece.begin, end});
      }
    }
  }

 private:
  struct Piece {
    int64_t begin;
    std::shared_ptr<const Operation> copy;
  };
  // One stream's reads, or its writes. The latest on each byte stands for those before it.
  struct Track {
    RangeEffect effect;
    std::shared_ptr<const Operation> last;
    std::map<int64_t, Piece> pieces;  // By end.

    void erase(Span bytes);
  };

  static bool precedes(const Operation& copy, const Operation& later) { return &copy == &later || later.follows(copy); }

  std::vector<Track> tracks_;
};

}  // namespace simtcheck::sim::race
