#pragma once

#include <set>
#include <utility>

#include "sim/exec/machine.h"

namespace simtcheck::sim {

// Lets a checker speak once of each step, or pair of steps, and only in a kernel that is checked.
class StepReporter {
 public:
  bool is_first(const Context& context, const Step& step, const Step* other = nullptr) {
    return context.launch->operation->checked && seen_.emplace(&step, other).second;
  }

 private:
  std::set<std::pair<const Step*, const Step*>> seen_;
};

}  // namespace simtcheck::sim
