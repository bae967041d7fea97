// A strategy makes a run's departures from the serial schedule. A new one is a new file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "sim/base/lanes.h"
#include "sim/base/outcome.h"
#include "sim/schedule/task.h"

namespace simtcheck::sim {

// A point in a warp's life, as a Choice names it.
struct Moment {
  WarpName warp;
  uint64_t step = 0;
};

// Where the next task must be picked. Unless it blocked, the task that ran last is the last of `ready.warps`.
struct Crossroads {
  const ReadyTasks& ready;
  Moment last;
  Stop stop;
  size_t serial;  // What the serial schedule would pick.
};

class Strategy {
 public:
  virtual ~Strategy() = default;

  // An index into `at.ready`.
  virtual size_t pick(const Crossroads& at) = 0;
  // How many visible operations the picked warp gets. It may be 0 only for one that has just been created.
  virtual uint32_t quantum(const Task& warp, bool is_new) = 0;
  // Which of a preempted warp's running lanes go ahead of the rest.
  virtual std::optional<LaneMask> split(const Moment& /*at*/, LaneMask /*running*/) { return std::nullopt; }
  // How many stores back a strong load looks, where the memory model allows the latest `allowed`.
  virtual uint32_t stale_age(const Moment& at, uint32_t allowed) = 0;

  // Which of the `places` before earlier stores a strong store takes, from 1. 0 leaves it last.
  virtual uint32_t earlier_place(const Moment& at, uint32_t places) = 0;
  // The scheduler bounds how long one that is not fair has its way.
  virtual bool is_fair() const { return true; }
  // Whether a turn that runs out before a plain access may go on, so as to end at an atomic or a fence. Between those,
  // the order of threads does not matter unless they race, and the race checker needs no help.
  virtual bool skips_plain_accesses() const { return false; }
  // From now on its choices depend on nothing that came before, but on the number of the operation that has ended.
  virtual void start_afresh(uint32_t /*operation*/) {}
  virtual void summarise(Outcome& /*outcome*/) const {}
};

// Consecutive seeds go round the policies, so that a short run of seeds tries each.
Policy policy_of(const Schedule& schedule);
// Null for the serial schedule itself.
std::unique_ptr<Strategy> make_strategy(const Options& options);
std::unique_ptr<Strategy> make_replay(const std::vector<Choice>& choices);

}  // namespace simtcheck::sim
