// Puts programs on the simulator.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "runner/process.h"
#include "sim/base/outcome.h"

namespace simtcheck::runner {

struct Launch {
  std::vector<std::string> command;  // The program is looked up in PATH.
  sim::Options options;
  bool silent = false;         // Its output is dropped, and it has no input unless ours is a file.
  double timeout_seconds = 0;  // Then the program and its children are killed. 0 waits for ever.
  std::function<void(const sim::Finding&)> on_finding;  // Hears of each while the program runs.
  std::function<void(uint64_t launches, uint64_t instructions)> on_progress;
  std::string output_file;  // A silent launch keeps its output here, and its errors beside it in NAME.errors.
  const std::atomic<bool>* cancelled = nullptr;  // It is then killed, as if its time were up.
};

struct PythonCounts {
  uint64_t operators = 0;         // PyTorch's own, which the CPU computed.
  uint64_t tested_schedules = 0;  // The program's tests started these, and took their findings.
  uint64_t tests_findings = 0;
};

struct LaunchResult {
  int exit_status = 0;  // 128 plus the signal, if one ended the program.
  int signal = 0;
  bool timed_out = false;
  PythonCounts python;
  sim::Outcome outcome;  // Over all its processes. Findings and launches survive a crash.
};

// Why a journal with no findings is no pass, if it is not.
std::optional<sim::Refusal> doubt_about(const sim::Outcome& outcome);

bool input_is_file();

// For a silent launch with its journal in `folder`. It leads a process group.
Invocation silent_invocation(const Launch& request, const std::string& folder);

// Runs the command once. Throws if it cannot be started. Several threads may call this at once.
// SIGINT, SIGTERM and SIGHUP go on to the program, and its result still comes back: see `interruption`.
LaunchResult launch(const Launch& request);

}  // namespace simtcheck::runner
