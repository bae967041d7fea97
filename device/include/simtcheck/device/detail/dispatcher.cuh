// The scheduler warp: it moves tasks from queues to processors.
//
// Ordering: a head is acquired before its tasks are dispatched, and a status before that processor's doorbell is rung
//   again. Any lane may ring for what another lane acquired, so a __syncwarp lies between. The acquires of statuses and
//   the releases of doorbells are relaxed exchanges beside one fence, which lets many be in flight at once.
// Speed: a ring costs this warp more than a short task costs a processor. So while most processors wait for it although
//   tasks are pending, each ring carries more of them.
#pragma once

#include "simtcheck/device/detail/atomic.cuh"
#include "simtcheck/device/detail/scheduler_state.h"
#include "simtcheck/device/detail/warp.cuh"
#include "simtcheck/device/operators.h"

namespace simtcheck::device::detail {

struct SchedulerShared {
  uint32_t local_heads[kLocalQueues];
  uint16_t ring[kMaxProcessors];  // Processors whose doorbells are known to be empty.
};

// Local heads are shared within the scheduler's block, and global ones across the device.
class QueueHeads {
 public:
  __device__ QueueHeads(const SchedulerState& state, SchedulerShared& shared) : state_(state), shared_(shared) {}

  __device__ uint32_t load(uint32_t queue, cuda::memory_order order) const {
    if (queue < kLocalQueues) return BlockAtomic<uint32_t>(shared_.local_heads[queue]).load(order);
    return DeviceAtomic<uint32_t>(state_.head(queue)).load(order);
  }

  __device__ void publish(uint32_t queue, uint32_t head) const {
    if (queue < kLocalQueues) {
      BlockAtomic<uint32_t>(shared_.local_heads[queue]).store(head, cuda::memory_order_release);
    } else {
      DeviceAtomic<uint32_t>(state_.head(queue)).store(head, cuda::memory_order_release);
    }
  }

 private:
  const SchedulerState& state_;
  SchedulerShared& shared_;
};

// All 32 lanes run every member together. A group is 32 consecutive queues, one for each lane.
class Dispatcher {
 public:
  __device__ Dispatcher(const SchedulerState& state, SchedulerShared& shared)
      : state_(state), heads_(state, shared), ring_(shared.ring), idle_(state.layout.processors) {}

  __device__ void run() {
    while (dispatched_ < (bound_ = read_bound())) {
      const uint32_t before = dispatched_;
#pragma unroll 1
      for (uint32_t batch = 0; batch < state_.layout.queues; batch += kBatchGroups * kWarpSize) {
        for (uint32_t groups = poll(batch); groups != 0; groups &= groups - 1) {
          drain(batch + (__ffs(static_cast<int>(groups)) - 1) * kWarpSize + lane());
        }
      }
      if (dispatched_ == before) pace_ = 1;  // Whoever waits now waits for a producer.
    }
    while (idle_ < processors()) refill();
    ring_doorbells(processors(), [](uint32_t) { return kStop; });

    count_overruns();
    const uint32_t overruns = warp_reduce(overruns_, Sum{});
    if (lane() == 0) {
      state_.dispatched() = dispatched_;
      state_.overruns() = overruns;
    }
  }

 private:
  // How many loads or exchanges a lane has in flight.
  static constexpr uint32_t kBatchGroups = 8;
  static constexpr uint32_t kStatusesAtOnce = 16;
  static constexpr uint32_t kDoorbellsAtOnce =
      4;  // More would take over 64 registers, and 1024 processors would not fit.
  static constexpr uint32_t kFastestPace = 16;

  __device__ static uint32_t lane() { return threadIdx.x; }
  __device__ uint32_t processors() const { return state_.layout.processors; }
  __device__ uint32_t wrap(uint32_t place) const { return place < processors() ? place : place - processors(); }

  __device__ uint32_t read_bound() const {
    uint32_t bound = 0;
    if (lane() == 0) bound = DeviceAtomic<uint32_t>(state_.bound()).load(cuda::memory_order_relaxed);
    return shuffle(bound, 0);
  }

  // One bit for each group of the batch that has tasks pending. It is only a hint, so it acquires nothing.
  __device__ uint32_t poll(uint32_t batch) const {
    uint32_t heads[kBatchGroups] = {};
    uint32_t tails[kBatchGroups] = {};
#pragma unroll
    for (uint32_t group = 0; group < kBatchGroups; ++group) {
      const uint32_t queue = batch + group * kWarpSize + lane();
      if (queue >= state_.layout.queues) continue;
      heads[group] = heads_.load(queue, cuda::memory_order_relaxed);
      tails[group] = state_.tail(queue);
    }
    uint32_t groups = 0;
#pragma unroll
    for (uint32_t group = 0; group < kBatchGroups; ++group) {
      if (__any_sync(kAllLanes, heads[group] != tails[group])) groups |= 1U << group;
    }
    return groups;
  }

  // Dispatches what is pending in a group.
  __device__ void drain(uint32_t queue) {
    const uint32_t tail = state_.tail(queue);
    const uint32_t first_id = state_.first_id(queue);
    const uint32_t head = heads_.load(queue, cuda::memory_order_acquire);
    __syncwarp();
    cuda::atomic_thread_fence(cuda::memory_order_release, cuda::thread_scope_device);  // For every doorbell below.

    for (uint32_t next_id = first_id + tail; __any_sync(kAllLanes, next_id != first_id + head);) {
      while (idle_ == 0) refill();
      const uint32_t taken = serve_idle(next_id, first_id + head);
      next_id += taken;
      dispatched_ += warp_reduce(taken, Sum{});
    }
    state_.tail(queue) = head;
  }

  // Cuts each lane's ids into runs, and gives one to each idle processor. Runs are ranked across the queues and spread
  // evenly over the lanes, so one long queue goes as fast as 32 short ones. Returns how many of this lane's ids it
  // took.
  __device__ uint32_t serve_idle(uint32_t next_id, uint32_t end_id) {
    const uint32_t length = min(pace_, max(ceil_div(bound_ - dispatched_, processors()), 1U));
    const uint32_t runs = ceil_div(end_id - next_id, length);
    const uint32_t end_rank = warp_inclusive_scan(runs, Sum{});
    const uint32_t first_rank = end_rank - runs;
    const uint32_t count = min(shuffle(end_rank, kWarpSize - 1), idle_);
    ring_doorbells(count, [&](uint32_t rank) {
      const uint32_t from = owner(rank, end_rank);
      const uint32_t id = shuffle(next_id - first_rank * length, from) + rank * length;
      return Message{min(length, shuffle(end_id, from) - id)} << 32 | id;
    });
    return count > first_rank ? min((count - first_rank) * length, end_id - next_id) : 0;
  }

  // The first lane whose ranks end above `rank`, by binary search.
  __device__ static uint32_t owner(uint32_t rank, uint32_t end_rank) {
    uint32_t found = 0;
#pragma unroll
    for (uint32_t step = kWarpSize / 2; step > 0; step /= 2) {
      if (shuffle(end_rank, found + step - 1) <= rank) found += step;
    }
    return found;
  }

  // Takes `count` processors off the ring, and gives the i-th of them message(i). All lanes call `message` together,
  // also for some i past the end, whose results are dropped.
  template <class Compose>
  __device__ void ring_doorbells(uint32_t count, Compose message) {
#pragma unroll 1
    for (uint32_t first = 0; first < count; first += kDoorbellsAtOnce * kWarpSize) {
      Message values[kDoorbellsAtOnce];
#pragma unroll
      for (uint32_t i = 0; i < kDoorbellsAtOnce; ++i) values[i] = message(first + i * kWarpSize + lane());
      count_overruns();
#pragma unroll
      for (uint32_t i = 0; i < kDoorbellsAtOnce; ++i) {
        const uint32_t index = first + i * kWarpSize + lane();
        if (index < count) replaced_[i] = atomicExch(&state_.doorbell(ring_[wrap(cursor_ + index)]), values[i]);
      }
    }
    cursor_ = wrap(cursor_ + count);
    idle_ -= count;
  }

  // Of the rings before, so that the warp need not wait for an exchange to come back.
  __device__ void count_overruns() {
#pragma unroll
    for (Message& value : replaced_) {
      overruns_ += value != kEmptyDoorbell ? 1 : 0;
      value = kEmptyDoorbell;
    }
  }

  // Exchanges every status for busy. Bit i of the result says that processor 32 * i + lane was ready.
  __device__ uint32_t claim_ready(uint32_t& starved) const {
    uint32_t ready = 0;
#pragma unroll 1
    for (uint32_t first = 0; first * kWarpSize < processors(); first += kStatusesAtOnce) {
      uint32_t found[kStatusesAtOnce] = {};
#pragma unroll
      for (uint32_t i = 0; i < kStatusesAtOnce; ++i) {
        const uint32_t processor = (first + i) * kWarpSize + lane();
        if (processor < processors()) found[i] = atomicExch(&state_.status(processor), kBusy);
      }
#pragma unroll
      for (uint32_t i = 0; i < kStatusesAtOnce; ++i) {
        ready |= (found[i] != kBusy ? 1U : 0U) << (first + i);
        starved += found[i] == kStarved ? 1 : 0;
      }
    }
    return ready;
  }

  // Appends the processors that have become ready to the ring.
  __device__ void refill() {
    uint32_t starved = 0;
    uint32_t ready = claim_ready(starved);
    if (!__any_sync(kAllLanes, ready != 0)) return;
    cuda::atomic_thread_fence(cuda::memory_order_acquire, cuda::thread_scope_device);
    const uint32_t mine = __popc(ready);
    const uint32_t end = warp_inclusive_scan(mine, Sum{});
    __syncwarp();  // Other lanes may have read these slots. A shuffle orders no memory.
    for (uint32_t place = cursor_ + idle_ + end - mine; ready != 0; ready &= ready - 1) {
      ring_[wrap(place++)] = static_cast<uint16_t>((__ffs(static_cast<int>(ready)) - 1) * kWarpSize + lane());
    }
    __syncwarp();
    idle_ += shuffle(end, kWarpSize - 1);
    adjust_pace(shuffle(end, kWarpSize - 1), warp_reduce(starved, Sum{}));
  }

  // Once for about every round of the processors.
  __device__ void adjust_pace(uint32_t ready, uint32_t starved) {
    heard_ += ready;
    starved_ += starved;
    if (2 * heard_ < processors()) return;
    if (2 * starved_ > heard_) pace_ = min(4 * pace_, kFastestPace);
    if (starved_ == 0) pace_ = max(pace_ / 2, 1U);
    heard_ = starved_ = 0;
  }

  const SchedulerState& state_;
  const QueueHeads heads_;
  uint16_t* const ring_;
  uint32_t cursor_ = 0;  // Where the ring's entries start.
  uint32_t idle_;        // How many it has.
  uint32_t dispatched_ = 0;
  uint32_t bound_ = 0;
  uint32_t pace_ = 1;     // The most tasks in a ring.
  uint32_t heard_ = 0;    // Statuses since the pace was last adjusted,
  uint32_t starved_ = 0;  // and how many of them were kStarved.
  Message replaced_[kDoorbellsAtOnce] = {};
  uint32_t overruns_ = 0;  // This lane's alone.
};

}  // namespace simtcheck::device::detail
