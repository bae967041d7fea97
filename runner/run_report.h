// What `simtcheck run` has to say, as text, JSON and SARIF.
#pragma once

#include <set>
#include <string>

#include "runner/coverage.h"
#include "runner/launch.h"
#include "runner/proof.h"
#include "sim/base/outcome.h"
#include "sim/base/status.h"

namespace simtcheck::runner {

struct RunReport {
  sim::Options options;  // Of the last schedule that ran.
  // Of that schedule, except that the notes and the suppressed counts are those of all.
  sim::Outcome outcome;
  uint64_t first_seed = 1;
  uint64_t schedules = 0;
  uint64_t all_launches = 0;
  uint64_t unchecked_launches = 0;
  PythonCounts python;
  Coverage coverage;    // Of all, with options.coverage.
  double seconds = 0;   // For all. No report tells it.
  int exit_status = 0;  // The program's.
  int signal = 0;
  std::vector<sim::Finding> baseline;  // Findings that were set aside, so that the schedules could go on.
  std::string steps;                   // The story of a shrunk schedule.
  bool one_schedule_decides = false;
  std::optional<Proof> proof;
  std::string replay;  // A shell command.
};

// Whether every schedule would give what this one did.
bool is_decided(const RunReport& report);

// It leaves out the findings whose text is in `shown`.
std::string to_text(const RunReport& report, const std::set<std::string>& shown = {});
std::string to_json(const RunReport& report);
std::string to_sarif(const RunReport& report, const std::string& version, const std::string& program);

}  // namespace simtcheck::runner
