#include "sim/prove/fence_order.h"

#include <unordered_map>

namespace simtcheck::sim::prove {
namespace {

bool has(const Fences& fences, size_t number) { return number < fences.size() && fences[number]; }

void insert(Fences& fences, size_t number) {
  fences.resize(std::max(fences.size(), number + 1));
  fences.set(number);
}

void insert(Fences& fences, Fences more) {
  fences.resize(std::max(fences.size(), more.size()));
  more.resize(fences.size());
  fences |= more;
}

template <class Visit>
void each(const Fences& fences, Visit visit) {
  for (size_t number = fences.find_first(); number != Fences::npos; number = fences.find_next(number)) visit(number);
}

}  // namespace

Fences FenceOrder::before(const Thread& thread) const {
  Fences found(fences_.size());
  for (size_t number = 0; number < fences_.size(); ++number) found[number] = thread.follows(fences_[number].stamp);
  return found;
}

bool FenceOrder::binds(const Fences& before, const Event& other) const {
  bool closes_cycle = false;
  each(other.fences_after, [&](size_t second) {
    each(before, [&](size_t first) {
      closes_cycle |= has(fences_[first].earlier, second) && fences_[first].reach.meets(fences_[second].reach);
    });
  });
  return closes_cycle;
}

void FenceOrder::order(size_t first, size_t second) {
  if (has(fences_[second].earlier, first) || !fences_[first].reach.meets(fences_[second].reach)) return;
  for (Fence& fence : fences_) {
    if (has(fence.earlier, second)) insert(fence.earlier, fences_[first].earlier);
  }
}

void FenceOrder::add_event(const Event& event) {
  if (event.fences_before.none()) return;
  Fences later;
  for (const Event* other : event.history->events) {
    if (other->position() > event.position()) insert(later, other->fences_after);
  }
  each(later, [&](size_t second) { each(event.fences_before, [&](size_t first) { order(first, second); }); });
}

// One with no event before it can be in no cycle, and is left out.
void FenceOrder::add_fence(const Thread& thread, const Stamp& stamp, Scope scope, std::deque<Event>& events) {
  const size_t number = fences_.size();
  std::unordered_map<const History*, uint32_t> seen;  // The last position that happens before it.
  for (Event& event : events) {
    if (!event.history || !thread.follows(event.stamp)) continue;
    insert(event.fences_after, number);
    uint32_t& last = seen[event.history.get()];
    last = std::max(last, event.position());
  }
  if (seen.empty()) return;

  Fence fence{stamp, {thread.block, scope}};
  insert(fence.earlier, number);
  Fences first;
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): a union is the same in any order.
  for (const auto& [history, last] : seen) {
    for (const Event* event : history->events) {
      if (event->position() < last) insert(first, event->fences_before);
    }
  }
  each(first, [&](size_t other) {
    if (fences_[other].reach.meets(fence.reach)) insert(fence.earlier, fences_[other].earlier);
  });
  each(before(thread), [&](size_t other) { insert(fence.earlier, fences_[other].earlier); });
  fences_.push_back(std::move(fence));
}

}  // namespace simtcheck::sim::prove
