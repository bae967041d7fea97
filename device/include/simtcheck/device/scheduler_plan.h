// What the warp scheduler is asked to do, and what it reports. Plain C++.
#pragma once

#include <cstdint>
#include <vector>

namespace simtcheck::device {

inline constexpr uint32_t kMaxProcessors = 1024;
inline constexpr uint32_t kLocalQueues = 96;
inline constexpr uint32_t kMaxGlobalQueues = 4096;
inline constexpr uint32_t kProcessorThreads = 128;

enum class SchedulerMode : uint32_t {
  prefilled,  // Every task exists at launch.
  streamed,   // Producer threads publish tasks while others run.
  chained,    // Local tasks exist at launch. A global queue is published when the last of its predecessors ends.
};

struct QueueSize {
  uint32_t capacity = 0;
  uint32_t count = 0;  // At most the capacity. A streamed queue's producer may stop short of it.
};

// A task's id is its slot plus the capacities of all earlier queues, local queues first. The capacities must total
// less than 2^31. Queues are numbered from 0 if local and from kLocalQueues if global.
struct SchedulerPlan {
  SchedulerMode mode = SchedulerMode::prefilled;
  uint32_t processors = 1;        // Blocks that run tasks: 1 to kMaxProcessors.
  std::vector<QueueSize> local;   // Up to kLocalQueues. Their heads are in shared memory.
  std::vector<QueueSize> global;  // Up to kMaxGlobalQueues.
  uint64_t bound = 0;             // The sum of the counts. The kernel ends when it has dispatched this many.

  // Chained mode only. For each local task, in order of id, the index in `global` of the queue that waits for it.
  std::vector<uint32_t> successors;

  // A processor asks for its next task as it starts one, not when it ends one. That hides the scheduler's latency,
  // but a task may then wait behind one long task while other processors are idle. While tasks are so short that
  // processors wait for the scheduler, each is given up to 16 at once.
  bool lookahead = true;
};

// The state that a launch leaves behind.
struct SchedulerReport {
  uint32_t dispatched = 0;
  uint32_t bound = 0;               // Less than the plan's by what producers left unpublished.
  uint32_t overruns = 0;            // Doorbells rung while still full. Always 0.
  std::vector<uint32_t> heads;      // By queue number: tasks published.
  std::vector<uint32_t> tails;      // By queue number: tasks dispatched.
  std::vector<uint32_t> tasks_run;  // By processor.
};

}  // namespace simtcheck::device
