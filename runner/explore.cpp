#include "runner/explore.h"

#include <algorithm>
#include <set>
#include <utility>

#include "runner/interrupt.h"
#include "runner/schedule_queue.h"
#include "runner/schedule_shrink.h"
#include "runner/stopwatch.h"
#include "runner/story.h"
#include "sim/text/text.h"

namespace simtcheck::runner {
namespace {

constexpr uint64_t kMostRuns = 2000;
constexpr double kMostSeconds = 120;

void add_schedule(RunReport& report, const sim::Options& options, LaunchResult result) {
  sim::Outcome& outcome = result.outcome;
  for (size_t i = 0; i < std::min(outcome.suppressed.size(), report.outcome.suppressed.size()); ++i)
    outcome.suppressed[i] += report.outcome.suppressed[i];
  outcome.library_suppressed += report.outcome.library_suppressed;
  std::set<std::string> seen;
  outcome.notes.insert(outcome.notes.begin(), report.outcome.notes.begin(), report.outcome.notes.end());
  std::erase_if(outcome.notes, [&](const sim::Finding& note) { return !seen.insert(sim::identity(note)).second; });
  report.coverage.add(outcome);
  report.one_schedule_decides = outcome.one_schedule_decides && (report.schedules == 0 || report.one_schedule_decides);
  ++report.schedules;
  report.all_launches += outcome.launches;
  report.unchecked_launches += outcome.launches - outcome.checked_launches;
  report.python.operators += result.python.operators;
  report.python.tested_schedules += result.python.tested_schedules;
  report.python.tests_findings += result.python.tests_findings;
  report.options = options;
  report.outcome = std::move(outcome);
  report.exit_status = result.exit_status;
  report.signal = result.signal;
}

// Why a run that passed proves nothing, if it does not.
std::string what_was_not_tried(const Exploration& request, const sim::Outcome& outcome) {
  if (outcome.launches == 0 && !request.allow_no_launches)
    return "the program launched no kernel, so nothing was tested (--allow-no-launches accepts that)";
  if (outcome.launches != 0 && outcome.checked_launches == 0)
    return "no kernel that ran matches --kernels " + sim::shell_quote(request.launch.options.kernels) +
           ", so nothing was checked";
  if (outcome.unused_forced_choices != 0)
    return "the saved schedule no longer fits the program, so its failure was not tried again: explore with "
           "--schedules";
  return {};
}

void set_findings_aside(RunReport& report) {
  for (sim::Finding& finding : std::exchange(report.outcome.findings, {})) {
    if (std::ranges::count(report.baseline, sim::identity(finding), sim::identity) == 0)
      report.baseline.push_back(std::move(finding));
  }
}

bool fails_alike(const RunReport& first, const LaunchResult& again) {
  const auto& findings = again.outcome.findings;
  if (again.timed_out || again.outcome.refusal || interruption() != 0) return false;
  if (first.outcome.findings.empty()) return findings.empty() && again.exit_status == first.exit_status;
  return std::ranges::count(findings, sim::identity(first.outcome.findings.front()), sim::identity) != 0;
}

// `last` is left with the result of the latest rerun.
Rerun rerun_of(const std::vector<std::string>& command, const RunReport& report, LaunchResult& last) {
  const double timeout_seconds = 10 * report.seconds / static_cast<double>(report.schedules) + 5;
  return [&, timeout_seconds](const sim::Options& options) -> std::optional<sim::Outcome> {
    if (interruption() != 0) return std::nullopt;
    last = launch({command, options, true, timeout_seconds});
    return fails_alike(report, last) ? std::optional(last.outcome) : std::nullopt;
  };
}

}  // namespace

RunReport explore(const Exploration& request) {
  const Stopwatch time;
  RunReport report{.first_seed = request.launch.options.schedule.seed};
  const InterruptGuard guard;
  ScheduleQueue queue(request.launch, request.schedules, request.jobs);
  for (sim::Options next = request.launch.options; report.schedules < request.schedules && status_of(report) == 0;
       ++next.schedule.seed) {
    add_schedule(report, next, queue.next());
    if (request.makes_baseline) set_findings_aside(report);
    if (const std::string doubt = what_was_not_tried(request, report.outcome); !doubt.empty() && status_of(report) == 0)
      report.outcome.refusal = {doubt};
  }
  report.seconds = time.seconds();
  return report;
}

bool shrink(const std::vector<std::string>& command, RunReport& report) {
  LaunchResult last;
  const Rerun rerun = rerun_of(command, report, last);
  Budget budget(kMostRuns, kMostSeconds);
  const auto shrunk = shrink_schedule(report.options, rerun, budget);
  sim::Options options = report.options;
  if (shrunk) options.schedule = shrunk->schedule;
  if (!shrunk || !rerun(options)) {
    report.steps = "No shorter schedule was found: only the seed repeats this failure.\n";
    return false;
  }
  report.steps = tell_steps(shrunk->steps, shrunk->schedule.policy);
  report.options = options;
  report.outcome.findings = last.outcome.findings;
  report.outcome.choices = last.outcome.choices;
  report.outcome.policy = last.outcome.policy;
  return true;
}

void explain_wrong_result(const std::vector<std::string>& command, RunReport& report) {
  constexpr double kSecondsUnasked = 20;
  const sim::Outcome& outcome = report.outcome;
  if (report.exit_status == 0 || !outcome.findings.empty() || outcome.refusal || outcome.launches == 0 ||
      outcome.one_schedule_decides || takes_choices(outcome.policy) || report.python.tested_schedules != 0 ||
      !outcome.choices_complete || interruption() != 0)
    return;
  if (report.seconds / static_cast<double>(report.schedules) > kSecondsUnasked / 4) {
    report.steps = "schedule: add --shrink to find out whether the order of threads makes it fail\n";
    return;
  }
  LaunchResult last;
  Budget budget(kMostRuns, kSecondsUnasked);
  const auto shrunk = shrink_schedule(report.options, rerun_of(command, report, last), budget);
  if (shrunk && (!shrunk->steps.empty() || last.outcome.launches != 0))
    report.steps = tell_steps(shrunk->steps, shrunk->schedule.policy);
}

int status_of(const RunReport& report) {
  if (!report.outcome.findings.empty()) return kFindingStatus;
  if (report.outcome.refusal) return kRefusedStatus;
  if (report.exit_status != 0) return report.exit_status;
  if (interruption() != 0) return 128 + interruption();
  return report.proof && report.proof->verdict() != Proof::Verdict::proved ? kUndecidedStatus : 0;
}

}  // namespace simtcheck::runner
