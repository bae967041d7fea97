#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "sim/base/options.h"

namespace simtcheck::sim {

// Something that the schedule may run next: a warp, the start of a launch's next block, or a stream operation.
struct Task {
  static constexpr uint32_t kNotAWarp = 32;

  WarpName name;
  uint64_t steps = 0;     // Visible operations done, and times that it stopped of its own accord.
  uint64_t priority = 0;  // The strategy's own.
  bool queued = false;

  bool is_warp() const { return name.warp != kNotAWarp; }
};

enum class Stop : uint8_t {
  preempted,  // Its quantum ran out.
  yielded,    // It can go on, but is waiting for another.
  blocked,    // It cannot go on, or is over.
};

// The ready tasks in the order that they became so, warps before the rest.
struct ReadyTasks {
  std::deque<Task*> warps;
  std::deque<Task*> starts;

  size_t size() const { return warps.size() + starts.size(); }
  Task& operator[](size_t index) const { return *(index < warps.size() ? warps[index] : starts[index - warps.size()]); }
};

}  // namespace simtcheck::sim
