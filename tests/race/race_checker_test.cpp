// RC_PARAMS="seed=N max_success=M" runs other traces, or more of them.
#include <rapidcheck.h>

#include <cstdio>
#include <vector>

#include "tests/race/trace_machine.h"

int main() {
  simtcheck::sim::TraceResult total;
  const bool agree = rc::check("the race checker agrees with plain vector clocks", [&] {
    const auto seeds = rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint64_t>()));
    const uint64_t mix = *seeds;
    const auto steps = *rc::gen::scale(2.0, rc::gen::container<std::vector<uint64_t>>(seeds));
    const simtcheck::sim::TraceResult result = simtcheck::sim::compare_checkers(mix, steps);
    if (!result.disagreement.empty()) RC_FAIL(result.disagreement);
    total.quiet_steps += result.quiet_steps;
    total.noted_steps += result.noted_steps;
    total.races += result.races;
    total.stale_loads += result.stale_loads;
  });
  std::printf("%d steps with no finding, %d of them with notes, %d races, %d stale loads\n", total.quiet_steps,
              total.noted_steps, total.races, total.stale_loads);
  return agree && total.noted_steps > 0 && total.races > 0 && total.stale_loads > 0 ? 0 : 1;
}
