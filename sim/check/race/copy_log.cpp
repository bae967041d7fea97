#include "sim/check/race/copy_log.h"

#include <algorithm>

namespace simtcheck::sim::race {

void CopyLog::Track::erase(Span bytes) {
  auto at = pieces.upper_bound(bytes.begin);
  while (at != pieces.end() && at->second.begin < bytes.end) {
    if (at->second.begin < bytes.begin) pieces.emplace_hint(at, bytes.begin, at->second);
    if (at->first > bytes.end) {
      at->second.begin = bytes.end;
      return;
    }
    at = pieces.erase(at);
  }
}

void CopyLog::add(const std::shared_ptr<Operation>& copy, Span bytes, RangeEffect effect) {
  auto track = std::find_if(tracks_.begin(), tracks_.end(), [&](const Track& t) {
    return t.effect == effect && t.last->info.stream == copy->info.stream;
  });
  if (track == tracks_.end()) track = tracks_.insert(track, Track{effect});
  track->last = copy;
  track->erase(bytes);
  track->pieces.emplace(bytes.end, Piece{bytes.begin, copy});
}

void CopyLog::forget_dead(const Timeline& timeline) {
  std::erase_if(tracks_, [&](const Track& track) { return timeline.is_dead(*track.last); });
}

bool CopyLog::all_precede(const Operation& later) const {
  return std::all_of(tracks_.begin(), tracks_.end(), [&](const Track& track) { return precedes(*track.last, later); });
}

}  // namespace simtcheck::sim::race
