// Device-code coverage, summed over runs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "sim/base/outcome.h"

namespace simtcheck::runner {

// It knows only kernels that were launched. Counts are of warps. The toolkit's own lines are left out.
class Coverage {
 public:
  void add(const std::vector<sim::CoveredBlock>& blocks);

  // An lcov tracefile, with lines and branches.
  std::string lcov() const;
  // "coverage: 41 of 44 lines (93.2%) and 17 of 20 branches (85.0%) in the kernels that ran"
  std::string summary() const;

 private:
  std::map<std::string, std::map<uint32_t, sim::CoveredBlock>> kernels_;
};

}  // namespace simtcheck::runner
