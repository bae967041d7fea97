// See race/race_checker.h.
#include "sim/check/checks.h"
#include "sim/check/race/race_checker.h"
#include "sim/exec/machine.h"

namespace simtcheck::sim {

void check_races(Machine& machine) {
  if (machine.ordering) machine.observers.add<race::RaceChecker>(machine.findings, machine.ordering->timeline());
}

}  // namespace simtcheck::sim
