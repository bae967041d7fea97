// Every choice of a run passes through here, so that it can be recorded and forced.
//
// The serial policy is the baseline: it is fair and it is fast. A seeded strategy departs from it on credit, which each
// launch tops up and which work done serially earns back. So a small kernel is explored from end to end, a large one in
// bursts, and no strategy can starve a warp for ever.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "sim/base/outcome.h"
#include "sim/schedule/strategy.h"
#include "sim/schedule/task.h"

namespace simtcheck::sim {

class Scheduler {
 public:
  // With no strategy, the schedule is the serial one. `annotate` adds the time and the place of the warp that ran last.
  Scheduler(const Options& options, Strategy* strategy, std::function<void(RecordedChoice&)> annotate);

  // Exploring is worth little where the code shows that no order of warps can matter, unless they race.
  enum class Effort : bool { light, full };
  void on_launch(Effort effort = Effort::full);
  void make_ready(Task& task) {
    if (task.queued) return;
    task.queued = true;
    (task.is_warp() ? ready_.warps : ready_.starts).push_back(&task);
  }
  // It becomes ready when no other warp is, or one waits for another. The lowest `turn` goes first.
  void make_ready_later(Task& warp, uint64_t turn);
  void drop_all();
  // See Strategy::start_afresh. No task is ready.
  void start_afresh(uint32_t operation);

  // Takes the next task off the queue, or returns null if none is ready.
  Task* pick() {
    if (stop_ != Stop::blocked || ready_.warps.empty() || exploring_) return decide();
    Task* task = ready_.warps.front();
    ready_.warps.pop_front();
    task->queued = false;
    return task;
  }

  // How many visible operations `warp` may do now. It can be 0 only for one that has just been created.
  uint32_t quantum(const Task& warp, bool is_new) {
    const uint32_t serial = kLongestTurn - warp.steps % kLongestTurn;
    return exploring_ ? std::min(serial, strategy_->quantum(warp, is_new)) : serial;
  }

  // See Strategy::skips_plain_accesses.
  uint32_t longest_overrun(const Task& warp) const {
    return exploring_ && skips_plain_ ? kLongestTurn - warp.steps % kLongestTurn : 0;
  }

  void stopped(Task& task, Stop stop, uint32_t visible_operations) {
    task.steps += visible_operations + (stop == Stop::preempted ? 0 : 1);
    last_ = {task.name, task.steps};
    stop_ = stop;
    if (stop != Stop::blocked) {
      if (!later_.empty() && at_serial_stop()) call_next();
      make_ready(task);
    }
    if (exploring_ || !strategy_) return;
    credit_ += visible_operations + 1;
    exploring_ = credit_ >= burst_credit_;
  }

  bool is_exploring() const { return exploring_; }

  // Whether the last stop is one that a replay makes too.
  bool at_serial_stop() const {
    return stop_ != Stop::preempted || (last_.step % kLongestTurn == 0 && last_.step != 0);
  }
  // For the warp that has just been preempted: which of its running lanes go ahead, if it is to split.
  std::optional<LaneMask> split(LaneMask running);
  // How many stores back the strong load at `step` of `warp` looks, where the memory model allows `allowed` of them.
  uint32_t stale_age(const Task& warp, uint64_t step, uint32_t allowed);
  // The same for a strong store, which may take one of `places` before stores that ran earlier.
  uint32_t earlier_place(const Task& warp, uint64_t step, uint32_t places);

  const std::vector<RecordedChoice>& recorded() const { return recorded_; }
  void summarise(Outcome& outcome) const;

 private:
  static constexpr uint32_t kLongestTurn = 4096;

  void call_next();
  Task* decide();
  Task* take(size_t index);
  size_t serial_pick() const;
  void record(const Choice& choice);

  Policy policy_;
  Strategy* strategy_;
  bool checks_;
  int64_t decision_cost_ = 0;  // It stays so for a fair strategy.
  int64_t burst_credit_ = 0;
  int64_t credit_ = 0;
  bool exploring_ = false;
  bool skips_plain_ = false;

  ReadyTasks ready_;
  std::multimap<uint64_t, Task*> later_;
  Moment last_{{.warp = Task::kNotAWarp + 1}};  // Before anything has run, a name that no task has.
  Stop stop_ = Stop::blocked;

  std::function<void(RecordedChoice&)> annotate_;  // Empty unless recording.
  std::vector<RecordedChoice> recorded_;
  bool recorded_all_ = true;
};

}  // namespace simtcheck::sim
