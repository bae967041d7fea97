// A persistent kernel in which one warp moves tasks from many queues to idle blocks, with no help from the host.
//
// The caller's Work is a trivially copyable object with
//   __device__ void run(Task task);                // Called by all 128 threads of a processor, between barriers.
//   __device__ void produce(QueueWriter& writer);  // Streamed mode only. Called by one thread for each queue.
//
// Every published task runs exactly once. It sees its payload, what its producer wrote before publishing it, and in
// chained mode all that its queue's predecessors wrote. Neither function may wait for a task or for a producer.
#pragma once

#include <algorithm>

#include "simtcheck/device/detail/occupancy.cuh"
#include "simtcheck/device/detail/scheduler_kernel.cuh"
#include "simtcheck/device/scheduler_plan.h"
#include "simtcheck/device/workspace.h"

namespace simtcheck::device {

// A plan, checked and copied to the device. It owns nothing; its workspace is in use until the last launch has ended.
class Scheduler {
 public:
  static uint64_t workspace_bytes(const SchedulerPlan& plan) {
    detail::require_valid_plan(kArguments, plan);
    return detail::lay_out(plan).end * sizeof(uint32_t);
  }

  // Copies the plan into the workspace, and waits for `stream`.
  Scheduler(const SchedulerPlan& plan, Workspace workspace, cudaStream_t stream = nullptr)
      : global_queues_(static_cast<uint32_t>(plan.global.size())) {
    detail::require_workspace(kArguments, workspace, workspace_bytes(plan));
    state_ = {.words = static_cast<uint32_t*>(workspace.data),
              .payloads = nullptr,
              .layout = detail::lay_out(plan),
              .mode = plan.mode,
              .initial_bound = static_cast<uint32_t>(plan.bound),
              .lookahead = plan.lookahead};
    const std::vector<uint32_t> tables = detail::tabulate(plan, state_.layout);
    check_cuda(cudaMemcpyAsync(state_.words + state_.layout.first_ids, tables.data(), tables.size() * sizeof(uint32_t),
                               cudaMemcpyHostToDevice, stream),
               "scheduler");
    check_cuda(cudaStreamSynchronize(stream), "scheduler");
  }

  // Queues one run of the plan, from a fresh state. It can be captured in a graph. `payloads` has one word on the
  // device for each id: the caller's to fill, except in streamed mode. Refuses more processors than can be resident.
  template <class Work>
  void launch(Work work, uint32_t* payloads, cudaStream_t stream = nullptr) const {
    if (state_.initial_bound > 0) kArguments.require_pointer("payloads", payloads, alignof(uint32_t));
    kArguments.require(detail::Producing<Work> || state_.mode != SchedulerMode::streamed, "mode", "streamed",
                       "needs work with a produce(QueueWriter&) member");
    const uint32_t processors = state_.layout.processors;
    const uint32_t resident = detail::resident_blocks("scheduler", detail::scheduler_kernel<Work>, kProcessorThreads);
    kArguments.require(processors < resident, "processors", processors, "must leave room for the scheduler among the ",
                       resident, " blocks that can be resident");

    detail::SchedulerState state = state_;
    state.payloads = payloads;
    void* parameters[] = {&state, &work};
    const uint32_t reset_blocks = detail::ceil_div(std::max(state.layout.queues, processors), kProcessorThreads);
    detail::check_launch(cudaLaunchKernel(detail::reset_scheduler<detail::SchedulerState>, reset_blocks,
                                          kProcessorThreads, parameters, 0, stream),
                         "scheduler");
    detail::check_launch(cudaLaunchCooperativeKernel(detail::scheduler_kernel<Work>, processors + 1, kProcessorThreads,
                                                     parameters, 0, stream),
                         "scheduler");
  }

  // Waits for `stream`, and reads what the last launch left.
  SchedulerReport report(cudaStream_t stream = nullptr) const {
    const detail::SchedulerLayout& layout = state_.layout;
    std::vector<uint32_t> words(layout.waiting);
    const auto fetch = [&](uint32_t first, uint32_t count) {
      check_cuda(cudaMemcpyAsync(&words[first], state_.words + first, count * sizeof(uint32_t), cudaMemcpyDeviceToHost,
                                 stream),
                 "scheduler");
    };
    fetch(layout.dispatched, 3);
    fetch(layout.heads, layout.tasks_run + layout.processors - layout.heads);
    check_cuda(cudaStreamSynchronize(stream), "scheduler");
    const auto slice = [&](uint32_t first, uint32_t count) {
      return std::vector<uint32_t>(words.begin() + first, words.begin() + first + count);
    };
    return {.dispatched = words[layout.dispatched],
            .bound = words[layout.bound],
            .overruns = words[layout.overruns],
            .heads = slice(layout.heads, kLocalQueues + global_queues_),
            .tails = slice(layout.tails, kLocalQueues + global_queues_),
            .tasks_run = slice(layout.tasks_run, layout.processors)};
  }

 private:
  static constexpr detail::Arguments kArguments{"scheduler"};

  detail::SchedulerState state_{};
  uint32_t global_queues_;
};

}  // namespace simtcheck::device
