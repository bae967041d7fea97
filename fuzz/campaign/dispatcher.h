// Hands cases to workers, sharing their time evenly among the properties, and adds up the verdicts.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/guide.h"
#include "runner/stopwatch.h"

namespace simtcheck::fuzz {

// A case depends on these three and nothing else.
Trial fresh_trial(uint64_t seed, const std::string& property, uint64_t index, const sim::Options& options);

class Dispatcher {
 public:
  // `results.report` lists the same properties. `over` tells the workers to drop what they are running.
  Dispatcher(const Plan& plan, const std::vector<PropertyInfo>& properties, Results& results, std::atomic<bool>& over);

  // Runs cases until none is left. Each thread brings its own worker.
  void work(Worker& worker);
  // Says in the report what was left undone.
  void finish();

 private:
  struct Lane {
    PropertyReport* report;
    uint64_t first_index;  // Of this shard's cases.
    uint64_t planned;      // Of this shard's cases.
    uint64_t started = 0;
    unsigned running = 0;
    unsigned costly_failures = 0;
    bool closed = false;
    Guide guide;
    bool is_exhaustive = false;
    // Cases that passed and wait for their proofs, by their instructions and index.
    std::map<std::pair<uint64_t, uint64_t>, Trial> unproved;
    bool is_proving = false;  // Until none is left.
  };

  uint64_t next_index(const Lane& lane) const { return lane.first_index + lane.started * plan_.shard.count; }
  bool has_new_case(const Lane& lane) const;
  bool wants_more(const Lane& lane) const;
  void run_case(std::unique_lock<std::mutex>& lock, Worker& worker, Lane& lane);
  void prove_smallest(std::unique_lock<std::mutex>& lock, Worker& worker, Lane& lane);
  Lane* claim(std::unique_lock<std::mutex>& lock, Lane* previous);
  void count(PropertyReport& report, const Verdict& verdict);
  void record_failure(Lane& lane, const Trial& trial, const Verdict& verdict, bool costly);
  void show_progress();

  const Plan& plan_;
  Results& results_;
  std::atomic<bool>& over_;
  std::vector<Lane> lanes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  runner::Stopwatch time_;
  double progress_shown_ = 0;
};

}  // namespace simtcheck::fuzz
