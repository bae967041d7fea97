// Makes a search's runs of a program: from a snapshot at its first decision, or else from its start.
#pragma once

#include <mutex>
#include <set>

#include "runner/journal_folder.h"
#include "runner/launch.h"
#include "runner/process.h"
#include "runner/proof.h"
#include "runner/stopwatch.h"
#include "sim/journal/journal.h"

namespace simtcheck::runner {

class ProgramExecutor {
 public:
  ProgramExecutor(Launch launch, unsigned jobs, double seconds);
  ProgramExecutor(const ProgramExecutor&) = delete;
  ~ProgramExecutor();

  Execution run(const std::vector<sim::Choice>& choices, unsigned job);
  const LaunchResult& first_run() const { return first_run_; }
  // Whether a run from the snapshot started another process that used the simulator.
  bool had_other_processes();

 private:
  Execution run_from_start(const std::vector<sim::Choice>& choices);
  void start_servers();
  bool wait_for(int socket) const;
  std::optional<Execution> run_from_snapshot(int socket);
  double seconds_left() const { return seconds_ - time_.seconds(); }

  Launch launch_;
  const unsigned jobs_;
  const double seconds_;
  const Stopwatch time_;
  LaunchResult first_run_;

  std::once_flag started_;
  JournalFolder folder_;
  sim::Journal journal_{folder_.path()};
  std::optional<Process> server_;
  std::vector<int> sockets_;  // By job. -1 once it has closed.

  std::mutex mutex_;
  std::set<uint64_t> known_doubts_{0};
  std::set<uint32_t> known_lines_;
};

}  // namespace simtcheck::runner
