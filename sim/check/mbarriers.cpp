// Rule: no more threads arrive in one phase of an mbarrier than it expects.
#include "sim/check/checks.h"
#include "sim/check/reporter.h"

namespace simtcheck::sim {
namespace {

class MbarrierChecker {
 public:
  void on(const MbarrierChanged& event) {
    if (event.pending >= 0 || !reporter_.is_first(event.context, event.step)) return;
    event.context.machine->findings.report(
        {.kind = Kind::barrier,
         .summary = "more threads arrive at an mbarrier than its phase expects",
         .locations = {locate(*event.context.warp, event.lane, event.step, "arrival")},
         .advice = "a count that matches the arrivals of each phase."});
  }

 private:
  StepReporter reporter_;
};

}  // namespace

void check_mbarriers(Machine& machine) {
  if (machine.options.checks) machine.observers.add<MbarrierChecker>();
}

}  // namespace simtcheck::sim
