#include "runner/proof.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>

#include "runner/interrupt.h"
#include "runner/parallel.h"
#include "runner/process.h"
#include "runner/stopwatch.h"

namespace simtcheck::runner {
namespace {

using sim::Alternative;

// One run. It makes the choices of its ancestors and then its own, and owns the decisions after that.
struct Node {
  std::shared_ptr<Node> parent;  // Null for the first run, which forces nothing.
  Alternative own;
  uint32_t depth = 0;
  std::set<std::tuple<uint32_t, sim::Choice::Type, uint32_t>> children;

  std::vector<sim::Choice> choices() const {
    std::vector<sim::Choice> all(depth);
    for (const Node* node = this; node->parent; node = node->parent.get()) all[node->depth - 1] = node->own.choice;
    return all;
  }
};

using NodePointer = std::shared_ptr<Node>;

// Depth first, so that only the runs beside one path wait at any time. What a run finds in hindsight always comes
// after that run.
struct ComesFirst {
  bool operator()(const NodePointer& one, const NodePointer& other) const {
    const Node* a = one.get();
    const Node* b = other.get();
    while (a->depth > other->depth) a = a->parent.get();
    while (b->depth > one->depth) b = b->parent.get();
    if (a == b) return one->depth < other->depth;
    for (; a->parent != b->parent; b = b->parent.get()) a = a->parent.get();
    return std::tie(b->own.decision, a->own.choice.type, a->own.choice.age) <
           std::tie(a->own.decision, b->own.choice.type, b->own.choice.age);
  }
};

class Search {
 public:
  Search(const Executor& execute, const SearchLimits& limits) : execute_(execute), limits_(limits) {
    waiting_.insert(std::make_shared<Node>());
    proof_.shard = limits.shard;
  }

  Proof run() {
    if (limits_.shard.count > 1) take_share();
    // A suite's process ends with the thread that started it.
    limits_.jobs == 1 ? work(0) : in_parallel(limits_.jobs, limits_.jobs, [&](size_t job) { work(job); });
    if (limits_.on_end) limits_.on_end();
    proof_.waiting = waiting_.size();
    proof_.is_complete = waiting_.empty() && !is_stopped_;
    if (failed_) proof_.failure = failed_->choices();
    return std::move(proof_);
  }

 private:
  bool is_out_of_time() const { return time_.seconds() >= limits_.seconds || interruption() != 0; }

  // Every shard makes the same first runs, and they deal out what those leave. What a shard finds later is its own,
  // even if others find it too.
  void take_share() {
    constexpr uint64_t kRunsForEachShard = 32;
    const uint64_t enough = kRunsForEachShard * limits_.shard.count;
    std::unique_lock lock(mutex_);
    while (!waiting_.empty() && waiting_.size() < enough && proof_.executions < 4 * enough && !failed_) {
      is_stopped_ |= proof_.executions != 0 && is_out_of_time();
      if (is_stopped_) return;
      run_one(lock, std::prev(waiting_.end()), 0);
    }
    uint64_t place = 0;
    const auto [index, count] = limits_.shard;
    if (!failed_) std::erase_if(waiting_, [&](const NodePointer&) { return place++ % count != index % count; });
  }

  void work(unsigned job) {
    std::unique_lock lock(mutex_);
    while (!is_stopped_ && (!waiting_.empty() || running_ != 0)) {
      if (waiting_.empty()) {
        changed_.wait_for(lock, kTick);
      } else if (proof_.executions != 0 && is_out_of_time()) {
        is_stopped_ = true;
      } else {
        run_one(lock, waiting_.begin(), job);
        changed_.notify_all();
      }
    }
  }

  void run_one(std::unique_lock<std::mutex>& lock, std::set<NodePointer, ComesFirst>::iterator next, unsigned job) {
    const NodePointer node = waiting_.extract(next).value();
    ++running_;
    lock.unlock();
    Execution execution;
    try {
      execution = execute_(node->choices(), job);
    } catch (...) {
      lock.lock();
      is_stopped_ = true;
      throw;
    }
    lock.lock();
    --running_;
    learn(node, execution);
    show_progress();
  }

  void learn(const NodePointer& node, const Execution& execution) {
    const sim::SearchNotes& notes = execution.notes;
    if (execution.result == Execution::Result::cut_short) {
      is_stopped_ = true;
      return;
    }
    ++proof_.executions;
    if (execution.result == Execution::Result::failed) {
      if (!failed_ || ComesFirst()(node, failed_)) failed_ = node;
      waiting_.erase(waiting_.lower_bound(failed_), waiting_.end());
      return;
    }
    proof_.abandoned += notes.abandoned ? 1 : 0;
    proof_.relies_on_launch_order |= notes.relies_on_launch_order;
    for (const sim::Refusal& doubt : notes.doubts) add_doubt(doubt);
    for (const sim::SourceLine& line : notes.lines) proof_.lines[line_key(line)].source = line;
    if (node->parent && notes.last_forced != node->own.decision) {
      if (notes.doubts.empty())
        add_doubt({"the program does not do the same each time that it is given the same choices"});
      return;
    }
    for (const Alternative& alternative : notes.alternatives) add_run(node, alternative);
  }

  void add_doubt(const sim::Refusal& doubt) {
    if (std::ranges::count(proof_.doubts, doubt.message, &sim::Refusal::message) == 0) proof_.doubts.push_back(doubt);
  }

  void add_run(NodePointer owner, const Alternative& alternative) {
    while (owner->parent && owner->own.decision >= alternative.decision) owner = owner->parent;
    if (!owner->children.emplace(alternative.decision, alternative.choice.type, alternative.choice.age).second) return;
    ++proof_.lines[alternative.line].alternatives;
    auto node = std::make_shared<Node>(Node{owner, alternative, owner->depth + 1});
    if (!failed_ || ComesFirst()(node, failed_)) waiting_.insert(std::move(node));
  }

  void show_progress() {
    constexpr double kEverySeconds = 0.25;
    const double now = time_.seconds();
    if (!limits_.on_progress || now < shown_at_ + kEverySeconds) return;
    shown_at_ = now;
    proof_.waiting = waiting_.size();
    limits_.on_progress(proof_, now);
  }

  const Executor& execute_;
  const SearchLimits& limits_;
  const Stopwatch time_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::set<NodePointer, ComesFirst> waiting_;
  NodePointer failed_;
  unsigned running_ = 0;
  bool is_stopped_ = false;
  double shown_at_ = 0;
  Proof proof_;
};

}  // namespace

Execution in_doubt(std::string what) { return {.notes = {.doubts = {{std::move(what)}}}}; }

Proof::Verdict Proof::verdict() const {
  if (failure) return Verdict::failed;
  return is_complete && doubts.empty() && shard.count == 1 && executions > abandoned ? Verdict::proved
                                                                                     : Verdict::undecided;
}

const char* name_of(Proof::Verdict verdict) {
  constexpr std::array kNames = {"proved", "failed", "undecided"};
  return kNames.at(static_cast<size_t>(verdict));
}

Proof search(const Executor& execute, const SearchLimits& limits) { return Search(execute, limits).run(); }

}  // namespace simtcheck::runner
