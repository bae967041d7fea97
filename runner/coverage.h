// Device-code coverage, summed over runs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/base/outcome.h"

namespace simtcheck::runner {

// Counts are of warps. The toolkit's own lines are left out. Kernels that were never launched, and statements that
// have no code, count as lines that did not run.
class Coverage {
 public:
  void add(const sim::Outcome& outcome);

  // An lcov tracefile, with lines and branches.
  std::string lcov() const;
  // "coverage: 41 of 44 lines (93.2%) and 17 of 20 branches (85.0%)", and then those statements and kernels.
  std::string summary() const;

 private:
  struct Sum;
  Sum sum() const;

  std::map<std::string, sim::CompiledFunction> functions_;
  std::map<std::string, std::map<uint32_t, sim::CoveredBlock>> kernels_;
};

}  // namespace simtcheck::runner
