#pragma once

#include <cstdint>

#include "runner/stopwatch.h"

namespace simtcheck::runner {

// Bounds a search by runs, which repeats from one machine to the next, and by time, for when runs are slow.
class Budget {
 public:
  Budget(uint64_t runs, double seconds) : runs_(runs), seconds_(seconds) {}

  bool spent() const { return used_ >= runs_ || time_.seconds() >= seconds_; }

  // Takes one run, if any is left.
  bool take() {
    if (spent()) return false;
    ++used_;
    return true;
  }

  uint64_t used() const { return used_; }

 private:
  uint64_t runs_;
  double seconds_;
  uint64_t used_ = 0;
  Stopwatch time_;
};

}  // namespace simtcheck::runner
