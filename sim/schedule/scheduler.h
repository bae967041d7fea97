// Every choice of a run passes through here, so that it can be recorded and forced.
//
// The serial policy is the baseline: it is fair and it is fast. A strategy departs from it on credit, which each launch
// tops up and which work done serially earns back. So a small kernel is explored from end to end, a large one in
// bursts, and no strategy can starve a warp for ever.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/base/outcome.h"
#include "sim/schedule/strategy.h"
#include "sim/schedule/task.h"

namespace simtcheck::sim {

class Scheduler {
 public:
  // `annotate` adds the time and the place of the warp that ran last.
  Scheduler(const Options& options, std::function<void(RecordedChoice&)> annotate);

  void on_launch();
  void make_ready(Task& task) {
    if (task.queued) return;
    task.queued = true;
    (task.is_warp() ? ready_.warps : ready_.starts).push_back(&task);
  }
  void drop_all();

  // Takes the next task off the queue, or returns null if none is ready.
  Task* pick() {
    if (stop_ != Stop::blocked || ready_.warps.empty() || may_depart()) return decide();
    Task* task = ready_.warps.front();
    ready_.warps.pop_front();
    task->queued = false;
    return task;
  }

  // How many visible operations `warp` may do now. It can be 0 only for one that has just been created.
  uint32_t quantum(const Task& warp, bool is_new) {
    const uint32_t serial = kLongestTurn - warp.steps % kLongestTurn;
    return may_depart() ? std::min(serial, departing_quantum(warp, is_new)) : serial;
  }

  // How long a turn that has run out before a plain access may go on, so as to end at an atomic or a fence. Between
  // those, the order of threads does not matter unless they race, and the race checker needs no help.
  uint32_t longest_overrun(const Task& warp) const {
    return exploring_ && skips_plain_ ? kLongestTurn - warp.steps % kLongestTurn : 0;
  }

  void stopped(Task& task, Stop stop, uint32_t visible_operations) {
    task.steps += visible_operations + (stop == Stop::preempted ? 0 : 1);
    last_ = task.name;
    last_step_ = task.steps;
    stop_ = stop;
    if (stop != Stop::blocked) make_ready(task);
    if (exploring_ || !strategy_) return;
    credit_ += visible_operations + 1;
    exploring_ = credit_ >= burst_credit_;
  }

  // Whether the last stop is one that a replay makes too.
  bool at_serial_stop() const {
    return stop_ != Stop::preempted || (last_step_ % kLongestTurn == 0 && last_step_ != 0);
  }
  // For the warp that has just been preempted: which of its running lanes go ahead, if it is to split.
  std::optional<LaneMask> split(LaneMask running);
  // How many stores back the strong load at `step` of `warp` looks, where the memory model allows `allowed` of them.
  uint32_t stale_age(const Task& warp, uint64_t step, uint32_t allowed);

  void summarise(Outcome& outcome) const;

 private:
  static constexpr uint32_t kLongestTurn = 4096;

  using Key = std::tuple<uint32_t, uint64_t, uint32_t, uint64_t, Choice::Type>;
  struct Forced {
    Choice choice;
    bool used = false;
  };

  bool may_depart() const { return exploring_ || !forced_.empty(); }
  Task* decide();
  Task* take(size_t index);
  size_t serial_pick() const;
  std::optional<size_t> forced_pick();
  uint32_t departing_quantum(const Task& warp, bool is_new);
  Forced* find_forced(const WarpName& warp, uint64_t step, Choice::Type type);
  void record(const Choice& choice);

  Policy policy_;
  Dice dice_;
  std::unique_ptr<Strategy> strategy_;
  uint32_t stale_eighths_ = 0;  // The chance that a load which may be stale is.
  int64_t decision_cost_;
  int64_t launch_credit_;
  int64_t burst_credit_;
  int64_t credit_ = 0;
  bool exploring_ = false;
  bool skips_plain_ = false;

  ReadyTasks ready_;
  WarpName last_{.warp = Task::kNotAWarp + 1};  // Before anything has run, a name that no task has.
  uint64_t last_step_ = 0;
  Stop stop_ = Stop::blocked;

  std::map<Key, Forced> forced_;
  std::function<void(RecordedChoice&)> annotate_;  // Empty unless recording.
  std::vector<RecordedChoice> recorded_;
  bool recorded_all_ = true;
};

}  // namespace simtcheck::sim
