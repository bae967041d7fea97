// What `simtcheck mutate` tests: a program or a suite.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "sim/base/outcome.h"

namespace simtcheck::cli {

enum class Fate : uint8_t {
  killed,
  survived,
  unreached,  // No clean run came to its line.
  refused,    // The simulator stopped, so the tests had no say.
  untried,    // The command was interrupted first.
};

struct Verdict {
  Fate fate = Fate::untried;
  std::string reason;  // "race", "reduce/sum: check"
};

// One schedule of a program, or one case of a property, as it went with no mutant.
struct CleanRun {
  size_t number = 0;
  uint64_t instructions = 0;
  double seconds = 0;
  uint64_t turn = 0;  // A mutant meets the runs in this order.

  // Generous bounds, so that an endless loop ends soon and yet a slow run is no kill.
  sim::Options options_for(const sim::Mutant& mutant, sim::Options options) const;
  double timeout_seconds() const;
  bool operator<(const CleanRun& other) const { return std::pair(turn, number) < std::pair(other.turn, other.number); }
};

class Subject {
 public:
  virtual ~Subject() = default;

  // Runs the unchanged code and returns its mutants. Throws if it fails.
  std::vector<sim::Mutant> survey(size_t jobs);
  // Repeats the clean runs that reach the mutant, up to the first that fails. Several threads may call this at once.
  Verdict test(const sim::Mutant& mutant) const;

 protected:
  // Calls `record` for each run, from any thread.
  virtual void run_clean(size_t jobs) = 0;
  virtual Verdict run_mutant(const sim::Mutant& mutant, const std::set<CleanRun>& runs) const = 0;

  void record(const CleanRun& run, const sim::Outcome& outcome);

 private:
  std::mutex mutex_;
  std::map<std::string, sim::Mutant> mutants_;  // By id.
  std::map<std::string, std::set<CleanRun>> runs_by_line_;
};

struct SuitePart {
  std::string suite;  // Empty for the built-in one.
  std::vector<std::string> globs;
  uint64_t cases = 100;
};

std::unique_ptr<Subject> program_subject(std::vector<std::string> command, sim::Options options, uint64_t schedules);
std::unique_ptr<Subject> suite_subject(const SuitePart& choice, const sim::Options& options);

}  // namespace simtcheck::cli
