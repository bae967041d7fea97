#include "runner/prove.h"

#include "runner/interrupt.h"
#include "runner/program_executor.h"

namespace simtcheck::runner {
namespace {

// A search that is cut short stays near its first run, and random schedules go far from it.
std::optional<sim::Schedule> try_at_random(Exploration exploration, double seconds) {
  constexpr uint64_t kMostSchedules = 100;
  const Stopwatch time;
  Launch& request = exploration.launch;
  request.silent = true;
  request.on_finding = nullptr;
  for (uint64_t tried = 0; tried < kMostSchedules && time.seconds() < seconds && interruption() == 0; ++tried) {
    request.timeout_seconds = seconds - time.seconds();
    const LaunchResult result = launch(request);
    const bool has_failed = !result.outcome.findings.empty() || (result.exit_status != 0 && !result.timed_out);
    if (has_failed && interruption() == 0) return request.options.schedule;
    ++request.options.schedule.seed;
  }
  return std::nullopt;
}

}  // namespace

RunReport prove(const Exploration& exploration, const SearchLimits& limits) {
  const InterruptGuard guard;
  const Stopwatch time;
  constexpr double kShareForSearch = 0.95;
  SearchLimits own = limits;
  own.seconds *= kShareForSearch;

  RunReport report{.options = exploration.launch.options};
  report.options.schedule.policy = sim::Policy::directed;
  Proof proof;
  try {
    ProgramExecutor executor(exploration.launch, own.jobs, own.seconds);
    proof = search(std::bind_front(&ProgramExecutor::run, &executor), own);
    if (executor.had_other_processes()) proof.doubts.push_back({"more than one process uses the device"});
    report.outcome = executor.first_run().outcome;
  } catch (const std::runtime_error& error) {
    report.outcome.refusal = {error.what()};
    report.proof = proof;
    return report;
  }

  const bool is_futile = report.outcome.launches == 0 && proof.is_complete;
  std::optional<sim::Schedule> failing;
  if (proof.failure || is_futile) {
    failing = report.options.schedule;
    failing->forced = proof.failure.value_or(failing->forced);
  } else if (!proof.is_complete || !proof.doubts.empty()) {
    failing = try_at_random(exploration, limits.seconds - time.seconds());
  }
  if (failing) {
    Exploration again = exploration;
    again.launch.options.schedule = *failing;
    report = explore(again);
    proof.failure = failing->forced;
    if (status_of(report) == 0 && !is_futile) proof.doubts.push_back({"a run failed, and passed when it was repeated"});
    if (status_of(report) == 0 || (report.outcome.refusal && report.outcome.findings.empty())) proof.failure.reset();
    proof.is_complete = false;
  }
  report.outcome.policy = failing ? report.outcome.policy : sim::Policy::directed;
  report.proof = std::move(proof);
  return report;
}

}  // namespace simtcheck::runner
