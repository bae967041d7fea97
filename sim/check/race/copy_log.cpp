#include "sim/check/race/copy_log.h"

#include <algorithm>

namespace simtcheck::sim::race {

void CopyLog::add(const std::shared_ptr<Operation>& copy, Span bytes, RangeEffect effect) {
  auto track = std::find_if(tracks_.begin(), tracks_.end(), [&](const Track& t) {
    return t.effect == effect && t.last->info.stream == copy->info.stream;
  });
  if (track == tracks_.end()) track = tracks_.insert(track, Track{effect});
  track->last = copy;
  track->pieces.assign(bytes.begin, bytes.end, copy);
}

void CopyLog::forget_dead(const Timeline& timeline) {
  std::erase_if(tracks_, [&](const Track& track) { return timeline.is_dead(*track.last); });
}

bool CopyLog::all_precede(const Operation& later) const {
  return std::all_of(tracks_.begin(), tracks_.end(), [&](const Track& track) { return precedes(*track.last, later); });
}

}  // namespace simtcheck::sim::race
