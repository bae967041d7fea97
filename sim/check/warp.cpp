// Rule: a lane is in its own mask, and each lane of that mask exits or runs the same kind of instruction with the same
// mask. A matrix instruction needs all 32 lanes. Lanes that wait for ever are found as a deadlock.
// Blind spot: a mask that names lanes which have exited is allowed, unless a value from one of them matters.
#include <fmt/format.h>

#include "sim/check/checks.h"
#include "sim/check/reporter.h"

namespace simtcheck::sim {
namespace {

class WarpChecker {
 public:
  void on(const LanesMet& met) {
    if ((met.mask & lane_bit(met.lane)) == 0) {
      report(met, fmt::format("lane {} is not in its own mask, {:#010x}", met.lane, met.mask),
             "a mask with a bit for every lane that runs the instruction, the same in all of them.");
    } else if (met.present != kAllLanes && !has_mask(*met.path.step->info)) {
      report(met, fmt::format("a matrix instruction runs with only the lanes {:#010x}", met.present),
             "all 32 lanes of the warp, at the same instruction.");
    }
  }

 private:
  void report(const LanesMet& met, std::string summary, std::string advice) {
    const Step& step = *met.path.step;
    if (!reporter_.is_first(met.context, step)) return;
    met.context.machine->findings.report({.kind = Kind::warp_sync,
                                          .summary = std::move(summary),
                                          .locations = {locate(*met.context.warp, met.lane, step, "warp collective")},
                                          .advice = std::move(advice)});
  }

  StepReporter reporter_;
};

}  // namespace

void check_warps(Machine& machine) {
  if (machine.options.checks) machine.observers.add<WarpChecker>();
}

}  // namespace simtcheck::sim
