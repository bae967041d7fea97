// Puts programs on the simulator.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "sim/base/outcome.h"

namespace simtcheck::cli {

// The folder above the running executable's, in a build tree and in an install tree alike.
std::filesystem::path prefix();

// The variables to set so that a program, and all that it starts, runs on the simulator. They keep what this
// process has in them. Throws if the simulator's libraries are not in prefix()/lib/simtcheck.
std::map<std::string, std::string> simulator_environment();

struct Launch {
  std::vector<std::string> command;  // The program is looked up in PATH.
  sim::Options options;
  bool capture_output = false;  // Both streams go to LaunchResult::output, and the input is empty.
  double timeout_seconds = 0;   // Then the program and its children are killed. 0 waits for ever.
};

struct LaunchResult {
  int exit_status = 0;  // 128 plus the signal, if one ended the program.
  int signal = 0;
  bool timed_out = false;
  std::string output;
  sim::Outcome outcome;  // Over all its processes. Findings and launches survive a crash.
};

// Runs the command once. Throws if it cannot be started. Several threads may call this at once.
// SIGINT, SIGTERM and SIGHUP go on to the program, and its result still comes back: see `interruption`.
LaunchResult launch(const Launch& request);

// The signal that arrived during a launch, or 0. A caller should then report what it has, and stop.
int interruption();

}  // namespace simtcheck::cli
