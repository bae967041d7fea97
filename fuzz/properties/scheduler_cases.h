// Cases for the warp scheduler.
#pragma once

#include <simtcheck/simtcheck.h>

#include <algorithm>

#include "simtcheck/device/scheduler_plan.h"
#include "simtcheck/model/scheduler.h"

namespace simtcheck::properties {

using device::kLocalQueues;
using device::SchedulerMode;

struct SchedulerCase {
  SchedulerMode mode = SchedulerMode::prefilled;
  model::SchedulerJob job;     // The 96 local queues, then the global ones.
  uint32_t burst = 1;          // Tasks that a producer publishes at a time.
  uint32_t longest_delay = 0;  // Memory accesses that a task may idle for.
};

struct QueueDraw {
  uint32_t number = 0;
  uint32_t tasks = 0;
  uint32_t withheld = 0;
  uint32_t spare = 0;
};

inline void add_tasks(SchedulerCase& setup, QueueDraw draw) {
  model::ModelQueue& queue = setup.job.queues[draw.number];
  queue.tasks += draw.tasks;
  queue.withheld += draw.withheld;
  queue.capacity += draw.tasks + draw.withheld + draw.spare;
}

inline SchedulerCase draw_empty_queues(Case& c, SchedulerMode mode, uint32_t processors, uint32_t global_queues) {
  SchedulerCase setup{.mode = mode};
  setup.job.processors = processors;
  setup.job.lookahead = c.flag("lookahead");
  setup.job.queues.assign(kLocalQueues + global_queues, {.streamed = mode == SchedulerMode::streamed});
  if (mode == SchedulerMode::streamed) setup.burst = c.integer("burst", 1, 40);
  return setup;
}

// Gives each local task to a global queue, `run` tasks at a time, and to the queues that have tasks if any do.
inline void chain(SchedulerCase& setup, uint32_t run) {
  if (setup.mode != SchedulerMode::chained) return;
  std::vector<model::ModelQueue*> successors;
  for (size_t q = kLocalQueues; q < setup.job.queues.size(); ++q) {
    if (setup.job.queues[q].tasks > 0) successors.push_back(&setup.job.queues[q]);
  }
  if (successors.empty()) successors.push_back(&setup.job.queues.back());
  const std::vector<model::TaskSlot> slots = model::list_slots(setup.job);
  uint32_t chained = 0;
  for (uint32_t id = 0; id < slots.size() && slots[id].queue < kLocalQueues; ++id) {
    if (slots[id].published) successors[chained++ / run % successors.size()]->predecessors.push_back(id);
  }
}

inline SchedulerMode draw_mode(Case& c) {
  using enum SchedulerMode;
  return c.choice<SchedulerMode>("mode", {{"prefilled", prefilled}, {"streamed", streamed}, {"chained", chained}});
}

inline uint32_t draw_processors(Case& c) {
  return c.flag("many_processors", 15) ? c.size("processors", 1, 70) : c.integer("processors", 1, 4);
}

// A few queues with tasks, anywhere among many empty ones.
inline SchedulerCase draw_scheduler_case(Case& c, SchedulerMode mode, uint32_t processors) {
  // 160 global queues fill the scheduler's first batch of 256.
  const int least_global = mode == SchedulerMode::chained ? 1 : 0;
  const int global_queues = c.flag("many_queues", 8)
                                ? c.one_of("global_queues", {159, 160, 161, 511, 512, 513, 1100, 4096})
                                : c.integer("global_queues", least_global, 33, {1, 31, 32});
  SchedulerCase setup = draw_empty_queues(c, mode, processors, global_queues);
  setup.longest_delay = c.flag("uneven", 25) ? c.integer("longest_delay", 1, 20) : 0;

  const auto draw_queue = [&] {
    QueueDraw draw;
    draw.number = global_queues > 0 && c.flag("global") ? kLocalQueues + c.integer("index", 0, global_queues - 1)
                                                        : c.integer("index", 0, kLocalQueues - 1, {31, 32});
    draw.tasks = c.flag("long", 15) ? c.size("tasks", 0, 2 * processors + 33, {processors}) : c.integer("tasks", 0, 4);
    draw.withheld = mode == SchedulerMode::streamed ? c.integer("withheld", 0, 2) : 0;
    draw.spare = c.integer("spare", 0, 2);
    return draw;
  };
  for (const QueueDraw& draw : c.list("queues", 0, 5, draw_queue)) add_tasks(setup, draw);
  if (c.flag("one_more_in_each_queue", 2)) {
    for (uint32_t q = 0; q < std::min<size_t>(setup.job.queues.size(), 300); ++q) add_tasks(setup, {q, 1});
  }
  if (mode == SchedulerMode::chained) chain(setup, c.integer("tasks_to_each_successor", 1, 5));
  return setup;
}

// Every way to divide the tasks between a local queue and a global one.
inline SchedulerCase draw_two_queues(Case& c, SchedulerMode mode, uint32_t processors, uint32_t tasks) {
  SchedulerCase setup{.mode = mode};
  setup.job.processors = processors;
  setup.job.lookahead = c.flag("lookahead");
  setup.job.queues.assign(kLocalQueues + 1, {.streamed = mode == SchedulerMode::streamed});
  const auto local = c.integer<uint32_t>("local_tasks", 1, tasks - 1);
  add_tasks(setup, {0, local});
  add_tasks(setup, {kLocalQueues, tasks - local});
  chain(setup, 1);
  return setup;
}

// A mixture-of-experts layer: 432 processors, 4,096 local tasks and 4,096 global ones.
inline SchedulerCase draw_expert_layer(Case& c) {
  SchedulerCase setup = draw_empty_queues(c, draw_mode(c), 432, 64);
  setup.longest_delay = c.integer("longest_delay", 0, 8);
  for (uint32_t q = 0; q < setup.job.queues.size(); ++q)
    add_tasks(setup, {q, q < 64 ? 43U : q < kLocalQueues ? 42U : 64U});
  chain(setup, 64);
  return setup;
}

// More tasks in one queue than 16 bits can count.
inline SchedulerCase draw_long_queue(Case& c) {
  const SchedulerMode mode = c.flag("streamed", 10) ? SchedulerMode::streamed : SchedulerMode::prefilled;
  const auto processors = c.integer<uint32_t>("processors", c.limit(32, 432), c.limit(64, 1024));
  SchedulerCase setup = draw_empty_queues(c, mode, processors, 1);
  setup.burst *= 1000;
  add_tasks(setup, {.number = c.integer<uint32_t>("queue", 0, kLocalQueues), .tasks = 70'000});
  return setup;
}

inline device::SchedulerPlan plan_for(const SchedulerCase& setup) {
  const model::SchedulerJob& job = setup.job;
  device::SchedulerPlan plan{.mode = setup.mode, .processors = job.processors, .lookahead = job.lookahead};
  std::vector<std::pair<uint32_t, uint32_t>> successor_by_id;
  for (uint32_t q = 0; q < job.queues.size(); ++q) {
    const model::ModelQueue& queue = job.queues[q];
    (q < kLocalQueues ? plan.local : plan.global).push_back({queue.capacity, queue.tasks + queue.withheld});
    plan.bound += queue.tasks + queue.withheld;
    for (const uint32_t id : queue.predecessors) successor_by_id.emplace_back(id, q - kLocalQueues);
  }
  while (!plan.local.empty() && plan.local.back().capacity == 0) plan.local.pop_back();
  std::sort(successor_by_id.begin(), successor_by_id.end());
  for (const auto& [id, successor] : successor_by_id) plan.successors.push_back(successor);
  return plan;
}

// Makes a plan break one rule, and returns words that the refusal must contain.
inline std::string break_plan(Case& c, device::SchedulerPlan& plan) {
  const std::string rule =
      c.choice("broken", {"processors", "local.size()", "global.size()", "count", "capacities", "bound", "successors"});
  const auto excess = c.integer<uint32_t>("excess", 1, 1000);
  if (rule == "processors") plan.processors = c.flag("none") ? 0 : 1024 + excess;
  if (rule == "local.size()") plan.local.resize(96 + excess);
  if (rule == "global.size()") plan.global.resize(4096 + excess);
  if (rule == "count") plan.global.assign(1, {.capacity = excess - 1, .count = excess});
  if (rule == "capacities") plan.global.assign(1 + excess, {.capacity = 1U << 30});
  if (rule == "bound") plan.bound += c.flag("low") ? -uint64_t{excess} : excess;
  if (rule != "successors") return "scheduler: " + rule + "=";
  if (plan.successors.empty() || c.flag("too_many")) {
    plan.successors.push_back(0);
    return "scheduler: successors.size()=";
  }
  plan.successors.back() = plan.global.size() + excess - 1;
  return "scheduler: successor=";
}

}  // namespace simtcheck::properties
