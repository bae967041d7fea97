// The scheduler's memory: the checks on a plan, and where each array lies in the workspace. Plain C++.
#pragma once

#include <cstdint>
#include <vector>

#include "simtcheck/device/detail/arguments.h"
#include "simtcheck/device/scheduler_plan.h"

namespace simtcheck::device::detail {

inline constexpr uint32_t kBusy = 0;
inline constexpr uint32_t kReady = 1;
inline constexpr uint32_t kStarved = 2;  // Ready, and it had to wait for the tasks that it has now.

// Tasks with consecutive ids: how many, in the high half, and the first id.
using Message = unsigned long long;
inline constexpr Message kEmptyDoorbell = 0;
inline constexpr Message kStop = ~Message{0};
inline constexpr uint32_t kDoorbellStride = 8;  // In words. Each processor polls a 32-byte sector of its own.

inline void require_valid_queues(const Arguments& arguments, const SchedulerPlan& plan) {
  arguments.require_between("local.size()", plan.local.size(), 0, kLocalQueues);
  arguments.require_between("global.size()", plan.global.size(), 0, kMaxGlobalQueues);
  uint64_t capacities = 0;
  uint64_t counts = 0;
  for (const auto* queues : {&plan.local, &plan.global}) {
    for (size_t i = 0; i < queues->size(); ++i) {
      const QueueSize queue = (*queues)[i];
      arguments.require(queue.count <= queue.capacity, "count", queue.count, "must be at most the capacity of ",
                        queues == &plan.local ? "local[" : "global[", i, "], ", queue.capacity);
      capacities += queue.capacity;
      counts += queue.count;
    }
  }
  arguments.require(capacities < uint64_t{1} << 31, "capacities", capacities, "must total less than 2^31");
  arguments.require(plan.bound == counts, "bound", plan.bound, "must be the sum of the counts, ", counts);
}

inline void require_valid_plan(const Arguments& arguments, const SchedulerPlan& plan) {
  arguments.require_between("processors", plan.processors, 1, kMaxProcessors);
  require_valid_queues(arguments, plan);
  uint64_t chained_tasks = 0;
  if (plan.mode == SchedulerMode::chained) {
    for (const QueueSize& queue : plan.local) chained_tasks += queue.count;
  }
  arguments.require(plan.successors.size() == chained_tasks, "successors.size()", plan.successors.size(),
                    "must be the number of chained local tasks, ", chained_tasks);
  for (const uint32_t successor : plan.successors) {
    arguments.require(successor < plan.global.size(), "successor", successor, "must be below global.size(), ",
                      plan.global.size());
  }
}

// Offsets into the workspace, in 32-bit words. Arrays by queue are padded with empty queues to a multiple of 32.
struct SchedulerLayout {
  uint32_t queues;
  uint32_t processors;

  // Left by a launch, for the report.
  uint32_t dispatched;
  uint32_t overruns;
  uint32_t bound;
  uint32_t heads;
  uint32_t tails;
  uint32_t tasks_run;
  // Used during a launch.
  uint32_t waiting;  // By queue: predecessors that have not ended.
  uint32_t statuses;
  uint32_t doorbells;
  // Written once, from the plan.
  uint32_t first_ids;
  uint32_t counts;
  uint32_t predecessors;
  uint32_t successors;  // By local task id: a queue number.
  uint64_t end;
};

inline SchedulerLayout lay_out(const SchedulerPlan& plan) {
  uint32_t next = 0;
  const auto take = [&next](uint32_t words) {
    const uint32_t start = next;
    next += ceil_div(words, kWarpSize) * kWarpSize;  // Arrays share no cache line.
    return start;
  };
  SchedulerLayout layout{};
  layout.queues = kLocalQueues + ceil_div(static_cast<uint32_t>(plan.global.size()), kWarpSize) * kWarpSize;
  layout.processors = plan.processors;
  layout.dispatched = take(3);
  layout.overruns = layout.dispatched + 1;
  layout.bound = layout.dispatched + 2;
  layout.heads = take(layout.queues);
  layout.tails = take(layout.queues);
  layout.tasks_run = take(plan.processors);
  layout.waiting = take(layout.queues);
  layout.statuses = take(plan.processors);
  layout.doorbells = take(plan.processors * kDoorbellStride);
  layout.first_ids = take(layout.queues);
  layout.counts = take(layout.queues);
  layout.predecessors = take(layout.queues);
  layout.successors = next;
  layout.end = next;
  if (plan.mode == SchedulerMode::chained) {
    for (const QueueSize& queue : plan.local) layout.end += queue.capacity;
  }
  return layout;
}

// The words from layout.first_ids to the end.
inline std::vector<uint32_t> tabulate(const SchedulerPlan& plan, const SchedulerLayout& layout) {
  std::vector<uint32_t> words(layout.end - layout.first_ids);
  const auto at = [&](uint32_t array, size_t index) -> uint32_t& { return words[array - layout.first_ids + index]; };
  uint32_t next_id = 0;
  const auto add_queue = [&](size_t number, QueueSize size) {
    at(layout.first_ids, number) = next_id;
    at(layout.counts, number) = size.count;
    next_id += size.capacity;
  };
  for (size_t i = 0; i < plan.local.size(); ++i) add_queue(i, plan.local[i]);
  for (size_t i = 0; i < plan.global.size(); ++i) add_queue(kLocalQueues + i, plan.global[i]);
  if (plan.mode != SchedulerMode::chained) return words;

  auto successor = plan.successors.begin();
  for (size_t queue = 0; queue < plan.local.size(); ++queue) {
    for (uint32_t slot = 0; slot < plan.local[queue].count; ++slot) {
      const uint32_t number = kLocalQueues + *successor++;
      at(layout.successors, at(layout.first_ids, queue) + slot) = number;
      ++at(layout.predecessors, number);
    }
  }
  return words;
}

// What the kernels are given.
struct SchedulerState {
  uint32_t* words;
  uint32_t* payloads;
  SchedulerLayout layout;
  SchedulerMode mode;
  uint32_t initial_bound;
  bool lookahead;

  __host__ __device__ uint32_t& dispatched() const { return words[layout.dispatched]; }
  __host__ __device__ uint32_t& overruns() const { return words[layout.overruns]; }
  __host__ __device__ uint32_t& bound() const { return words[layout.bound]; }
  __host__ __device__ uint32_t& head(uint32_t queue) const { return words[layout.heads + queue]; }
  __host__ __device__ uint32_t& tail(uint32_t queue) const { return words[layout.tails + queue]; }
  __host__ __device__ uint32_t& waiting(uint32_t queue) const { return words[layout.waiting + queue]; }
  __host__ __device__ uint32_t& tasks_run(uint32_t processor) const { return words[layout.tasks_run + processor]; }
  __host__ __device__ uint32_t& status(uint32_t processor) const { return words[layout.statuses + processor]; }
  __host__ __device__ Message& doorbell(uint32_t processor) const {
    return *reinterpret_cast<Message*>(&words[layout.doorbells + processor * kDoorbellStride]);
  }
  __host__ __device__ uint32_t first_id(uint32_t queue) const { return words[layout.first_ids + queue]; }
  __host__ __device__ uint32_t count(uint32_t queue) const { return words[layout.counts + queue]; }
  __host__ __device__ uint32_t predecessors(uint32_t queue) const { return words[layout.predecessors + queue]; }
  __host__ __device__ uint32_t successor(uint32_t id) const { return words[layout.successors + id]; }
};

}  // namespace simtcheck::device::detail
