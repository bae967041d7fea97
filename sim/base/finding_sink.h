#pragma once

#include "sim/base/finding.h"

namespace simtcheck::sim {

// Takes findings from the checkers. It keeps one for each kind and set of lines, and applies suppressions.
class FindingSink {
 public:
  virtual ~FindingSink() = default;
  virtual void report(Finding finding) = 0;
  virtual SourceLine resolve(HostSite /*site*/) { return {}; }
};

}  // namespace simtcheck::sim
