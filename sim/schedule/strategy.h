// The policies. A strategy need not be fair: the scheduler bounds how long it has its way.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "sim/base/lanes.h"
#include "sim/schedule/task.h"

namespace simtcheck::sim {

// The one source of a schedule's random numbers. They are the same on every platform.
class Dice {
 public:
  explicit Dice(uint64_t seed);
  ~Dice();

  uint32_t below(uint32_t bound);
  bool one_in(uint32_t odds) { return below(odds) == 0; }
  // From 1 to `most`, with each power of two as likely as the next.
  uint32_t any_scale(uint32_t most);

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // An index into `ready`. Unless it blocked, the task that ran last is the last of `ready.warps`.
  virtual size_t pick(const ReadyTasks& ready, Stop stop) = 0;
  // How many visible operations the picked warp gets: at least one.
  virtual uint32_t quantum() = 0;
  // Which of a preempted warp's running lanes go ahead of the rest.
  virtual std::optional<LaneMask> split(LaneMask /*running*/) { return std::nullopt; }
};

// Consecutive seeds go round the policies, so that a short run of seeds tries each.
Policy policy_for(uint64_t seed);
// Null for the serial policy.
std::unique_ptr<Strategy> make_strategy(Policy policy, Dice& dice);

}  // namespace simtcheck::sim
