#pragma once

#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "sim/base/outcome.h"
#include "sim/journal/suppressions.h"

namespace simtcheck::sim {

// Decides what becomes of each finding of a run.
class FindingLog {
 public:
  FindingLog() = default;
  // Throws std::invalid_argument for a bad suppression, naming it.
  explicit FindingLog(const Options& options);

  // Adds it to the outcome's findings, its notes or its suppressed counts. Does nothing if one of the same kind and
  // lines came before, and then returns false.
  bool file(Finding finding, Outcome& outcome);

 private:
  bool strict_ = false;
  uint64_t limit_ = 0;
  uint64_t findings_ = 0;
  std::vector<Suppression> suppressions_;
  // Neither a note nor what a rule hid may hide a later finding at the same lines.
  std::set<std::tuple<bool, size_t, bool, std::string>> seen_;
};

}  // namespace simtcheck::sim
