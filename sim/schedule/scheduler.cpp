#include "sim/schedule/scheduler.h"

#include <utility>

namespace simtcheck::sim {
namespace {

// In decisions. With checks on an access costs so much more that exploring can take a larger share.
constexpr int64_t kLaunchDecisions = 2048;
constexpr int64_t kCheckedLaunchDecisions = 16384;
constexpr int64_t kBurstDecisions = 256;
// How many visible operations, done serially, pay for one decision.
constexpr int64_t kDecisionCost = 512;
constexpr int64_t kCheckedDecisionCost = 32;

constexpr size_t kMaxRecorded = 50'000;

}  // namespace

Scheduler::Scheduler(const Options& options, Strategy* strategy, std::function<void(RecordedChoice&)> annotate)
    : policy_(policy_of(options.schedule)),
      strategy_(strategy),
      checks_(options.checks),
      skips_plain_(strategy != nullptr && strategy->skips_plain_accesses()) {
  if (options.record) annotate_ = std::move(annotate);
  on_launch();
}

void Scheduler::on_launch(Effort effort) {
  const bool is_thorough = checks_ && effort == Effort::full;
  const int64_t cost = is_thorough ? kCheckedDecisionCost : kDecisionCost;
  decision_cost_ = strategy_ != nullptr && strategy_->is_fair() ? 0 : cost;
  burst_credit_ = cost * kBurstDecisions;
  credit_ = cost * (is_thorough ? kCheckedLaunchDecisions : kLaunchDecisions);
  exploring_ = strategy_ != nullptr;
}

void Scheduler::start_afresh(uint32_t operation) {
  if (strategy_ != nullptr) strategy_->start_afresh(operation);
  on_launch();
}

void Scheduler::make_ready_later(Task& warp, uint64_t turn) {
  if (!std::exchange(warp.queued, true)) later_.emplace(turn, &warp);
}

void Scheduler::call_next() { ready_.warps.push_back(later_.extract(later_.begin()).mapped()); }

void Scheduler::drop_all() {
  ready_ = {};
  later_.clear();
  stop_ = Stop::blocked;
}

Task* Scheduler::decide() {
  if (ready_.warps.empty() && !later_.empty()) call_next();
  if (ready_.size() == 0) return nullptr;
  const size_t serial = serial_pick();
  size_t index = serial;
  if (exploring_) {
    index = strategy_->pick({ready_, last_, stop_, serial});
    credit_ -= decision_cost_ * static_cast<int64_t>(1 + ready_.size() / 64);
    exploring_ = credit_ > 0;
  }
  if (index != serial)
    record({.type = Choice::Type::switch_to, .at = last_.warp, .step = last_.step, .to = ready_[index].name});
  return take(index);
}

size_t Scheduler::serial_pick() const {
  if (stop_ == Stop::blocked) return 0;
  if (!at_serial_stop()) return ready_.warps.size() - 1;
  return ready_.starts.empty() ? 0 : ready_.warps.size();  // What the warp waits for may not have started.
}

// A warp that goes on after a preemption leaves the queue as it found it, for a replay makes no such stop.
Task* Scheduler::take(size_t index) {
  Task* task = &ready_[index];
  if (index >= ready_.warps.size()) {
    ready_.starts.erase(ready_.starts.begin() + static_cast<ptrdiff_t>(index - ready_.warps.size()));
  } else {
    ready_.warps.erase(ready_.warps.begin() + static_cast<ptrdiff_t>(index));
  }
  task->queued = false;
  stop_ = Stop::blocked;
  return task;
}

std::optional<LaneMask> Scheduler::split(LaneMask running) {
  const std::optional<LaneMask> leaders = exploring_ ? strategy_->split(last_, running) : std::nullopt;
  if (leaders) record({.type = Choice::Type::split, .at = last_.warp, .step = last_.step, .lanes = *leaders});
  return leaders;
}

uint32_t Scheduler::stale_age(const Task& warp, uint64_t step, uint32_t allowed) {
  const uint32_t age = exploring_ ? strategy_->stale_age({warp.name, step}, allowed) : 0;
  if (age != 0) record({.type = Choice::Type::stale_load, .at = warp.name, .step = step, .age = age});
  return age;
}

uint32_t Scheduler::earlier_place(const Task& warp, uint64_t step, uint32_t places) {
  const uint32_t place = exploring_ ? strategy_->earlier_place({warp.name, step}, places) : 0;
  if (place != 0) record({.type = Choice::Type::early_store, .at = warp.name, .step = step, .age = place});
  return place;
}

void Scheduler::record(const Choice& choice) {
  if (!annotate_) return;
  recorded_all_ = recorded_.size() < kMaxRecorded;
  if (recorded_all_) annotate_(recorded_.emplace_back(RecordedChoice{.choice = choice}));
}

void Scheduler::summarise(Outcome& outcome) const {
  outcome.policy = policy_;
  outcome.choices = recorded_;
  outcome.choices_complete = recorded_all_;
  if (strategy_ != nullptr) strategy_->summarise(outcome);
}

}  // namespace simtcheck::sim
