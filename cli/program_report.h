// What `run` and `prove` share: the options of their reports, and writing those.
#pragma once

#include <set>
#include <string>

#include "cli/command.h"
#include "cli/console.h"
#include "runner/explore.h"

namespace simtcheck::cli {

class ProgramReport {
 public:
  void declare(CLI::App& command);
  // Finds out now if a file cannot be written, and has findings shown as they come.
  void begin(runner::Launch& launch);
  // Shrinks a failing schedule if asked to, tells all, and returns the exit status.
  int finish(const CLI::App& command, const runner::Launch& launch, runner::RunReport& report);

  Console console;
  bool shrinks = false;
  bool explains = true;
  std::string trace_file;
  std::string coverage_file;
  std::string load_file;

 private:
  std::string json_file_;
  std::string sarif_file_;
  std::string save_file_ = "simtcheck-schedule.json";
  std::set<std::string> shown_;
  std::set<std::string> causes_;
};

}  // namespace simtcheck::cli
