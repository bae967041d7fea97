// Races between plain stores to shared memory. One matters only if its bytes are read before a store that comes after
// all of them: working code sends the items that it does not want to a spare slot.
#pragma once

#include <map>
#include <vector>

#include "sim/check/race/race_reporter.h"

namespace simtcheck::sim::race {

class Clashes {
 public:
  bool empty() const { return by_offset_.empty(); }
  void clear() { by_offset_.clear(); }
  void add(const Race& race);
  // A read of the bytes reports the clashes on them, and a store may end them. `by` has one lane.
  void on_access(Span bytes, const Site& site, const Threads& by, const Region& region, RaceReporter& reporter);

 private:
  struct Clash {
    int64_t end = 0;
    Access earlier;
    int earlier_lane = 0;
    Access later;
    int later_lane = 0;
    std::vector<Stamp> stores;  // One for each warp, as late as its last.

    void add(Stamp store, int lane);
    bool precedes(const Threads& thread) const;
  };

  std::map<int64_t, Clash> by_offset_;
};

}  // namespace simtcheck::sim::race
