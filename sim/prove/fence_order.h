// The order of fence.sc. It is never chosen, which would multiply the runs. As in Lahav et al., "Repairing Sequential
// Consistency in C/C++11", one fence must precede another if an access after it is coherence-before an access before
// the other. An access may go wherever it closes no cycle of those.
#pragma once

#include "sim/prove/history.h"

namespace simtcheck::sim::prove {

class FenceOrder {
 public:
  size_t size() const { return fences_.size(); }
  Fences before(const Thread& thread) const;
  // Whether an access with these fences before it may not be coherence-before `other`.
  bool binds(const Fences& before, const Event& other) const;
  void add_event(const Event& event);
  // `stamp` is from before the fence, and the thread is past it.
  void add_fence(const Thread& thread, const Stamp& stamp, Scope scope, std::deque<Event>& events);

 private:
  struct Fence {
    Stamp stamp;
    Reach reach;
    Fences earlier;  // Itself included.
  };

  void order(size_t first, size_t second);

  std::vector<Fence> fences_;
};

}  // namespace simtcheck::sim::prove
