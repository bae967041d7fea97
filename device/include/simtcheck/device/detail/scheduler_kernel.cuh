// The persistent kernel. Block 0 has the scheduler warp and 96 producer threads; every other block is a processor.
//
// Protocol: the scheduler rings a processor's doorbell with one or more tasks. The processor clears it, and posts ready
//   once for each ring. The scheduler exchanges ready for busy, and only then rings again.
// Progress: blocks wait for each other, so all must be resident. The launch is cooperative for that reason.
#pragma once

#include "simtcheck/device/detail/dispatcher.cuh"
#include "simtcheck/device/scheduler_work.cuh"

namespace simtcheck::device::detail {

template <class Work>
concept Producing = requires(Work& work, QueueWriter& writer) {
  work.produce(writer);
};

// A template only so that it can live in a header.
template <class State>
__global__ void reset_scheduler(State state) {
  const uint32_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index == 0) state.bound() = state.initial_bound;
  if (index < state.layout.queues) {
    const uint32_t waiting = state.predecessors(index);
    state.head(index) = state.mode != SchedulerMode::streamed && waiting == 0 ? state.count(index) : 0;
    state.tail(index) = 0;
    state.waiting(index) = waiting;
  }
  if (index < state.layout.processors) {
    state.status(index) = kBusy;
    state.doorbell(index) = kEmptyDoorbell;
  }
}

// Producer p fills local queue p, then global queues p, p + 96, ...
template <class Work>
__device__ void produce(const SchedulerState& state, SchedulerShared& shared, Work& work, uint32_t producer) {
  const QueueHeads heads(state, shared);
  for (uint32_t queue = producer; queue < state.layout.queues; queue += kLocalQueues) {
    QueueWriter writer(state, heads, queue);
    if (writer.room() > 0) work.produce(writer);
  }
  state.head(producer) = heads.load(producer, cuda::memory_order_relaxed);  // For the report.
}

template <class Work>
__device__ void run_scheduler_block(const SchedulerState& state, Work& work) {
  __shared__ SchedulerShared shared;
  if (threadIdx.x < kLocalQueues) shared.local_heads[threadIdx.x] = state.head(threadIdx.x);
  for (uint32_t i = threadIdx.x; i < state.layout.processors; i += kProcessorThreads) {
    shared.ring[i] = static_cast<uint16_t>(i);
  }
  __syncthreads();
  if (threadIdx.x < kWarpSize) {
    Dispatcher(state, shared).run();
  } else if constexpr (Producing<Work>) {
    if (state.mode == SchedulerMode::streamed) produce(state, shared, work, threadIdx.x - kWarpSize);
  }
}

// The release keeps the next ring from being lost under the clearing of the doorbell.
__device__ inline void post_ready(const SchedulerState& state, uint32_t processor, uint32_t status) {
  DeviceAtomic<uint32_t>(state.status(processor)).store(status, cuda::memory_order_release);
}

// Waits for the doorbell and clears it. The acquire brings the tasks' payloads with it.
__device__ inline Message answer_doorbell(const SchedulerState& state, uint32_t processor, bool& had_to_wait) {
  DeviceAtomic<Message> doorbell(state.doorbell(processor));
  const auto listen = [&] { return doorbell.load(cuda::memory_order_acquire); };
  Message message = listen();
  had_to_wait = message == kEmptyDoorbell;
  while (message == kEmptyDoorbell) message = listen();
  doorbell.store(kEmptyDoorbell, cuda::memory_order_relaxed);
  return message;
}

// Each decrement releases one task's results and acquires the earlier ones, so the last publishes them all.
__device__ inline void finish_predecessor(const SchedulerState& state, uint32_t id) {
  if (id >= state.layout.end - state.layout.successors) return;  // Not a chained local task.
  const uint32_t queue = state.successor(id);
  if (DeviceAtomic<uint32_t>(state.waiting(queue)).fetch_sub(1, cuda::memory_order_acq_rel) != 1) return;
  DeviceAtomic<uint32_t>(state.head(queue)).store(state.count(queue), cuda::memory_order_release);
}

template <class Work>
__device__ void run_processor(const SchedulerState& state, Work& work, uint32_t processor) {
  __shared__ Message shared_message;
  const bool leader = threadIdx.x == 0;
  uint32_t tasks_run = 0;
  while (true) {
    bool had_to_wait = false;
    if (leader) shared_message = answer_doorbell(state, processor, had_to_wait);
    __syncthreads();
    const Message message = shared_message;
    if (message == kStop) break;
    const auto count = static_cast<uint32_t>(message >> 32);
    Task task{.id = static_cast<uint32_t>(message), .processor = processor};
    uint32_t next_payload = state.payloads[task.id];
    if (leader && state.lookahead) post_ready(state, processor, had_to_wait && tasks_run > 0 ? kStarved : kReady);
    for (uint32_t left = count; left > 0; --left, ++task.id) {
      task.payload = next_payload;
      if (left > 1) next_payload = state.payloads[task.id + 1];
      work.run(Task(task));
      __syncthreads();
      if (leader && !state.lookahead) post_ready(state, processor, kReady);
      if (leader) finish_predecessor(state, task.id);
    }
    tasks_run += count;
  }
  if (leader) state.tasks_run(processor) = tasks_run;
}

template <class Work>
__global__ void __launch_bounds__(kProcessorThreads) scheduler_kernel(SchedulerState state, Work work) {
  if (blockIdx.x == 0) {
    run_scheduler_block(state, work);
  } else {
    run_processor(state, work, blockIdx.x - 1);
  }
}

}  // namespace simtcheck::device::detail
