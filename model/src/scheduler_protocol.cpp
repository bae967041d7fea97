// The protocol under sequential consistency. It shows that the design is right in any order of steps; the simulator
// shows that the kernel's orderings are strong enough. A step that could only spin is not taken, so a hang is a state
// in which nobody can step.
#include <algorithm>
#include <deque>
#include <random>

#include "simtcheck/model/scheduler.h"

namespace simtcheck::model {
namespace {

constexpr int64_t kEmpty = -1;
constexpr int64_t kStop = -2;

struct Processor {
  enum class Next : uint8_t { listen, clear, post_early, work, post_late, count_down, nothing };
  Next next = Next::listen;
  int64_t doorbell = kEmpty;  // Else a task's id, or kStop.
  int64_t heard = kEmpty;
  uint32_t rung_more = 0;   // Tasks with the following ids, in the doorbell
  uint32_t heard_more = 0;  // and in hand.
  bool ready = false;
};

struct Queue {
  std::vector<uint32_t> ids;
  uint32_t written = 0;  // Payloads.
  size_t waiting = 0;    // Predecessors.
  bool open = false;     // Its producer has more to do.
};

class Protocol {
 public:
  Protocol(const SchedulerJob& job, uint64_t seed)
      : job_(job), slots_(list_slots(job)), random_(seed), processors_(job.processors), queues_(job.queues.size()) {
    trace_.runs = trace_.payloads = trace_.inherited = memory_ = results_ = std::vector<uint32_t>(slots_.size());
    trace_.heads = trace_.tails = std::vector<uint32_t>(queues_.size());
    trace_.tasks_run.resize(job.processors);
    successors_.resize(slots_.size());
    for (uint32_t id = 0; id < slots_.size(); ++id) {
      queues_[slots_[id].queue].ids.push_back(id);
      if (!job.queues[slots_[id].queue].streamed) memory_[id] = slots_[id].payload;
    }
    for (uint32_t q = 0; q < queues_.size(); ++q) set_up(q);
    for (uint32_t p = 0; p < job.processors; ++p) idle_.push_back(p);
  }

  std::optional<SchedulerTrace> run() {
    const size_t actors = 1 + processors_.size() + produced_.size();
    for (size_t actor = 0, stuck = 0; stuck < actors;) {
      // An actor keeps going for a while, so that some get far ahead of others.
      if (step(actor)) {
        stuck = 0;
        if (below(3) == 0) actor = below(actors);
      } else {
        ++stuck;
        actor = (actor + 1) % actors;
      }
    }
    const auto ended = [](const Processor& processor) { return processor.next == Processor::Next::nothing; };
    if (!std::all_of(processors_.begin(), processors_.end(), ended)) return std::nullopt;
    return trace_;
  }

 private:
  size_t below(size_t count) { return random_() % count; }

  void set_up(uint32_t q) {
    const ModelQueue& given = job_.queues[q];
    trace_.bound += given.tasks + given.withheld;
    if (given.tasks > 0) polled_.push_back(q);
    queues_[q].waiting = given.predecessors.size();
    for (const uint32_t id : given.predecessors) successors_[id] = q;
    queues_[q].open = given.streamed && given.tasks + given.withheld > 0;
    if (queues_[q].open) produced_.push_back(q);
    if (!given.streamed && given.predecessors.empty()) trace_.heads[q] = given.tasks;
  }

  // Each of these returns false if the actor is waiting or has ended.
  bool step(size_t actor) {
    if (actor == 0) return step_scheduler();
    return actor <= processors_.size() ? step_processor(actor - 1)
                                       : step_producer(produced_[actor - 1 - processors_.size()]);
  }

  bool step_scheduler() {
    if (!messages_.empty()) return idle_.empty() ? claim_ready() : ring();
    if (stopping_) return false;
    if (trace_.dispatched < trace_.bound) return poll();
    if (idle_.size() < processors_.size()) return claim_ready();
    messages_.assign(processors_.size(), kStop);
    stopping_ = true;
    return true;
  }

  bool poll() {
    for (size_t tried = 0; tried < polled_.size(); ++tried) {
      const uint32_t q = polled_[next_poll_++ % polled_.size()];
      for (uint32_t& tail = trace_.tails[q]; tail < trace_.heads[q]; ++tail) messages_.push_back(queues_[q].ids[tail]);
      if (!messages_.empty()) return true;
    }
    return false;
  }

  // A sweep may pass a processor just before it posts, so it takes the first that is ready and some of the others.
  bool claim_ready() {
    const size_t before = idle_.size();
    for (uint32_t p = 0; p < processors_.size(); ++p) {
      if (!processors_[p].ready || (idle_.size() > before && below(2) == 0)) continue;
      processors_[p].ready = false;
      idle_.push_back(p);
    }
    return idle_.size() > before;
  }

  // With lookahead a ring may carry any number of a queue's tasks, so this covers every way to pick that number.
  bool ring() {
    Processor& processor = processors_[idle_.front()];
    if (processor.doorbell != kEmpty) ++trace_.overruns;
    processor.doorbell = messages_.front();
    const bool is_task = processor.doorbell != kStop;
    processor.rung_more = is_task && job_.lookahead && below(2) == 0 ? below(messages_.size()) : 0;
    if (is_task) trace_.dispatched += 1 + processor.rung_more;
    messages_.erase(messages_.begin(), messages_.begin() + 1 + processor.rung_more);
    idle_.pop_front();
    return true;
  }

  bool step_producer(uint32_t q) {
    Queue& queue = queues_[q];
    const ModelQueue& given = job_.queues[q];
    if (!queue.open) return false;
    if (queue.written > trace_.heads[q] && (queue.written == given.tasks || below(2) == 0)) {
      trace_.heads[q] = queue.written;
    } else if (queue.written < given.tasks) {
      const uint32_t id = queue.ids[queue.written++];
      memory_[id] = slots_[id].payload;
    } else {
      trace_.bound -= given.withheld;
      queue.open = false;
    }
    return true;
  }

  bool step_processor(size_t p) {
    using enum Processor::Next;
    Processor& processor = processors_[p];
    switch (processor.next) {
      case listen:
        if (processor.doorbell == kEmpty) return false;
        processor.heard = processor.doorbell;
        processor.heard_more = processor.rung_more;
        processor.next = clear;
        break;
      case clear:
        processor.doorbell = kEmpty;
        processor.next = processor.heard == kStop ? nothing : job_.lookahead ? post_early : work;
        break;
      case post_early:
      case post_late:
        processor.ready = true;
        processor.next = processor.next == post_early ? work : count_down;
        break;
      case work:
        run_task(processor.heard);
        ++trace_.tasks_run[p];
        processor.next = job_.lookahead ? count_down : post_late;
        break;
      case count_down:
        if (const auto q = successors_[processor.heard]; q && --queues_[*q].waiting == 0) {
          trace_.heads[*q] = job_.queues[*q].tasks;
        }
        processor.next = processor.heard_more > 0 ? work : listen;
        if (processor.next == work) {
          --processor.heard_more;
          ++processor.heard;
        }
        break;
      case nothing:
        return false;
    }
    return true;
  }

  void run_task(size_t id) {
    ++trace_.runs[id];
    results_[id] = trace_.payloads[id] = memory_[id];
    for (const uint32_t earlier : job_.queues[slots_[id].queue].predecessors) trace_.inherited[id] += results_[earlier];
  }

  const SchedulerJob& job_;
  const std::vector<TaskSlot> slots_;
  std::mt19937_64 random_;
  SchedulerTrace trace_;
  std::vector<Processor> processors_;
  std::vector<Queue> queues_;
  std::vector<uint32_t> produced_;  // The queues that have a producer.
  std::vector<uint32_t> polled_;    // The queues that ever hold a task.

  // By id.
  std::vector<uint32_t> memory_;
  std::vector<uint32_t> results_;
  std::vector<std::optional<uint32_t>> successors_;

  // The scheduler's own.
  std::deque<uint32_t> idle_;
  std::deque<int64_t> messages_;  // Taken from a queue, and not yet rung.
  size_t next_poll_ = 0;
  bool stopping_ = false;
};

}  // namespace

std::optional<SchedulerTrace> step_protocol(const SchedulerJob& job, uint64_t seed) {
  return Protocol(job, seed).run();
}

}  // namespace simtcheck::model
