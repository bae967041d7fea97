// The warp scheduler against its model: every task runs once and sees its payload, the counts agree, no doorbell is
// overrun, and the kernel ends, on a second launch too.
#include <simtcheck/simtcheck.h>

#include "scheduler_cases.h"
#include "simtcheck/device/scheduler.cuh"

namespace simtcheck::properties {
namespace {

// What the host gives each id.
struct TaskInput {
  uint32_t payload;
  uint32_t published;
  uint32_t first_predecessor;
  uint32_t predecessor_count;
};

// Records what each task saw. The records are atomic, so that a task run twice is a wrong count and not a race.
struct RecordingWork {
  const TaskInput* inputs;
  const uint32_t* predecessors;
  uint32_t* results;  // Null unless tasks are chained. Plain accesses: only the scheduler orders them.
  uint32_t* runs;
  uint32_t* payloads;
  uint32_t* inherited;
  uint32_t* tasks_run;
  uint32_t burst;
  uint32_t longest_delay;

  __device__ void run(device::Task task) const {
    if (threadIdx.x == 0) {
      atomicAdd(&runs[task.id], 1);
      atomicAdd(&tasks_run[task.processor], 1);
    }
    if (threadIdx.x == device::kProcessorThreads - 1) {
      for (uint32_t delay = task.payload % (longest_delay + 1); delay > 0; --delay) {
        atomicExch(&payloads[task.id], delay);
      }
      atomicExch(&payloads[task.id], task.payload);
      if (results != nullptr) results[task.id] = task.payload;
    }
    if (results == nullptr) return;
    const TaskInput& input = inputs[task.id];
    for (uint32_t i = threadIdx.x; i < input.predecessor_count; i += blockDim.x) {
      atomicAdd(&inherited[task.id], results[predecessors[input.first_predecessor + i]]);
    }
  }

  __device__ void produce(device::QueueWriter& writer) const {
    for (uint32_t pushed = 1; writer.room() > 0; ++pushed) {
      const TaskInput& input = inputs[writer.next_id()];
      if (input.published == 0) return;
      writer.push(input.payload);
      if (pushed % burst == 0) writer.publish();
    }
    writer.push(0);  // There is no room, so this must add nothing.
  }
};

struct WorkWithoutProducer {
  __device__ void run(device::Task) const {}
};

model::SchedulerTrace launch(const SchedulerCase& setup, const device::Scheduler& scheduler) {
  const model::SchedulerJob& job = setup.job;
  std::vector<uint32_t> all_predecessors, starts, given_payloads;
  for (const model::ModelQueue& queue : job.queues) {
    starts.push_back(all_predecessors.size());
    all_predecessors.insert(all_predecessors.end(), queue.predecessors.begin(), queue.predecessors.end());
  }
  std::vector<TaskInput> task_inputs;
  for (const model::TaskSlot& slot : model::list_slots(job)) {
    const auto count = static_cast<uint32_t>(job.queues[slot.queue].predecessors.size());
    task_inputs.push_back({slot.payload, slot.published, starts[slot.queue], count});
    given_payloads.push_back(slot.payload);
  }

  const size_t ids = task_inputs.size();
  const Input<TaskInput> inputs(task_inputs);
  const Input<uint32_t> predecessors(all_predecessors);
  Scratch<uint32_t> payloads(ids), results(ids);
  if (setup.mode != device::SchedulerMode::streamed) payloads.write(given_payloads);
  const std::vector<uint32_t> zeros(ids);
  const Buffer<uint32_t> runs(zeros), seen(zeros), inherited(zeros), tasks_run{std::vector<uint32_t>(job.processors)};

  scheduler.launch(RecordingWork{.inputs = inputs.data(),
                                 .predecessors = predecessors.data(),
                                 .results = all_predecessors.empty() ? nullptr : results.data(),
                                 .runs = runs.data(),
                                 .payloads = seen.data(),
                                 .inherited = inherited.data(),
                                 .tasks_run = tasks_run.data(),
                                 .burst = setup.burst,
                                 .longest_delay = setup.longest_delay},
                   payloads.data());
  const device::SchedulerReport report = scheduler.report();
  SIMTCHECK_EQUAL(report.tasks_run, tasks_run.read(), "tasks by processor");
  if (setup.mode != device::SchedulerMode::streamed) SIMTCHECK_EQUAL(payloads.read(), given_payloads);
  return {.runs = runs.read(),
          .payloads = seen.read(),
          .inherited = inherited.read(),
          .heads = report.heads,
          .tails = report.tails,
          .tasks_run = report.tasks_run,
          .dispatched = report.dispatched,
          .bound = report.bound,
          .overruns = report.overruns};
}

void check(SchedulerCase setup, int launches) {
  const device::SchedulerPlan plan = plan_for(setup);
  const Scratch workspace(device::Scheduler::workspace_bytes(plan));
  const device::Scheduler scheduler(plan, {workspace.data(), workspace.bytes()});
  for (int i = 1; i <= launches; ++i) {
    setup.job.salt = i;
    SIMTCHECK_MATCHES(model::check_trace(setup.job, launch(setup, scheduler)), "launch ", i);
  }
}

void check_small(Case& c, device::SchedulerMode mode) {
  const SchedulerCase setup = draw_scheduler_case(c, mode, draw_processors(c));
  check(setup, c.flag("second_launch", 20) ? 2 : 1);
}

SIMTCHECK_PROPERTY("scheduler/prefilled", c) { check_small(c, device::SchedulerMode::prefilled); }
SIMTCHECK_PROPERTY("scheduler/streamed", c) { check_small(c, device::SchedulerMode::streamed); }
SIMTCHECK_PROPERTY("scheduler/chained", c) { check_small(c, device::SchedulerMode::chained); }

SIMTCHECK_PROPERTY("proof/scheduler-prefilled", c, .exhaustive = true) {
  check(draw_two_queues(c, SchedulerMode::prefilled, 2, 3), 1);
}

SIMTCHECK_PROPERTY("proof/scheduler-streamed", c, .exhaustive = true) {
  check(draw_two_queues(c, SchedulerMode::streamed, 2, 3), 1);
}

SIMTCHECK_PROPERTY("proof/scheduler-chained", c, .exhaustive = true) {
  check(draw_two_queues(c, SchedulerMode::chained, 2, 3), 1);
}

// Enough tasks for the processor to starve, and then be rung with several at once.
SIMTCHECK_PROPERTY("proof/scheduler-several-in-a-ring", c, .exhaustive = true) {
  check(draw_two_queues(c, SchedulerMode::prefilled, 1, 5), 1);
}

SIMTCHECK_PROPERTY("long-proof/scheduler", c, .exhaustive = true) {
  const SchedulerMode mode = c.flag("chained") ? SchedulerMode::chained : SchedulerMode::prefilled;
  const auto processors = c.integer<uint32_t>("processors", 2, 3);
  check(draw_two_queues(c, mode, processors, processors == 2 ? 4 : 3), 1);
}

SIMTCHECK_PROPERTY("scheduler/many-processors", c, .cost = 50) {
  const device::SchedulerMode mode = draw_mode(c);
  check(draw_scheduler_case(c, mode, c.one_of("processors", {432, 513, 1024})), 1);
}

// Every processor is used more than once, and the ring of idle ones goes round.
SIMTCHECK_PROPERTY("scheduler/most-processors", c, .cost = 100) {
  SchedulerCase setup = draw_empty_queues(c, SchedulerMode::prefilled, device::kMaxProcessors, 0);
  add_tasks(setup, {.tasks = c.integer<uint32_t>("tasks", 2 * device::kMaxProcessors, 3 * device::kMaxProcessors)});
  check(setup, 1);
}

SIMTCHECK_PROPERTY("scheduler/full-size", c, .cost = 500) { check(draw_expert_layer(c), 1); }

SIMTCHECK_PROPERTY("scheduler/long-queue", c, .cost = 1000) { check(draw_long_queue(c), 1); }

SIMTCHECK_PROPERTY("scheduler/refusals", c) {
  using device::Scheduler;
  const uint32_t multiprocessors = c.integer("multiprocessors", 1, 4);
  const bool small_device = c.use_device({.multiprocessors = multiprocessors});
  const device::SchedulerMode mode = draw_mode(c);
  device::SchedulerPlan plan = plan_for(draw_scheduler_case(c, mode, draw_processors(c)));
  device::SchedulerPlan broken = plan;
  const std::string words = break_plan(c, broken);
  SIMTCHECK_REFUSED(words, Scheduler::workspace_bytes(broken));

  plan.processors = 16 * multiprocessors;  // A multiprocessor holds at most 2,048 threads.
  const Scratch workspace(Scheduler::workspace_bytes(plan));
  SIMTCHECK_REFUSED(words, Scheduler(broken, {workspace.data(), workspace.bytes()}));
  SIMTCHECK_REFUSED("workspace.bytes=", Scheduler(plan, {workspace.data(), workspace.bytes() - 1}));
  SIMTCHECK_REFUSED("workspace.data=null", Scheduler(plan, {nullptr, workspace.bytes()}));
  const Scheduler scheduler(plan, {workspace.data(), workspace.bytes()});
  const Scratch<uint32_t> payloads(1);
  if (plan.bound > 0) SIMTCHECK_REFUSED("payloads=null", scheduler.launch(RecordingWork{}, nullptr));
  if (small_device) SIMTCHECK_REFUSED("can be resident", scheduler.launch(RecordingWork{}, payloads.data()));
  if (mode == device::SchedulerMode::streamed) {
    SIMTCHECK_REFUSED("mode=streamed", scheduler.launch(WorkWithoutProducer{}, payloads.data()));
  }
}

}  // namespace
}  // namespace simtcheck::properties
