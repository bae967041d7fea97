// Any program as the subject of mutation: it passes if it exits with 0 and the simulator finds nothing.
#include <fmt/format.h>

#include "cli/mutate_subject.h"
#include "runner/interrupt.h"
#include "runner/launch.h"
#include "runner/parallel.h"
#include "runner/stopwatch.h"
#include "sim/base/names.h"
#include "sim/text/text.h"

namespace simtcheck::cli {
namespace {

Verdict verdict_of(const runner::LaunchResult& result) {
  if (runner::interruption() != 0) return {Fate::untried};
  if (!result.outcome.findings.empty()) return {Fate::killed, std::string(name_of(result.outcome.findings[0].kind))};
  if (result.outcome.refusal) return {Fate::refused, result.outcome.refusal->message};
  if (result.timed_out) return {Fate::killed, "timeout"};
  if (result.signal != 0) return {Fate::killed, fmt::format("signal {}", result.signal)};
  if (result.exit_status != 0) return {Fate::killed, fmt::format("exit status {}", result.exit_status)};
  return {Fate::survived};
}

class ProgramSubject final : public Subject {
 public:
  ProgramSubject(std::vector<std::string> command, sim::Options options, uint64_t schedules)
      : command_(std::move(command)), options_(std::move(options)), schedules_(schedules) {}

 private:
  runner::Launch request_for(size_t schedule) const {
    runner::Launch request{.command = command_, .options = options_, .silent = true};
    request.options.schedule.seed += schedule;
    return request;
  }

  void run_clean(size_t jobs) override {
    runner::in_parallel(schedules_, jobs, [&](size_t schedule) {
      runner::Launch request = request_for(schedule);
      request.options.coverage = request.options.list_mutants = true;
      const runner::Stopwatch time;
      const runner::LaunchResult result = runner::launch(request);
      check_clean(result, request.options.schedule.seed);
      record({schedule, result.outcome.instructions, time.seconds()}, result.outcome);
    });
  }

  void check_clean(const runner::LaunchResult& result, uint64_t seed) const {
    const Verdict verdict = verdict_of(result);
    if (verdict.fate == Fate::untried) throw std::runtime_error("interrupted");
    if (verdict.fate != Fate::survived) {
      throw std::runtime_error(
          fmt::format("the program fails with no mutant ({}). To see how: simtcheck run --seed {} -- {}",
                      verdict.reason, seed, sim::shell_line(command_)));
    }
    if (result.outcome.launches == 0) throw std::runtime_error("the program launched no kernel");
    if (result.outcome.checked_launches == 0) throw std::runtime_error("no kernel that ran matches --kernels");
  }

  Verdict run_mutant(const sim::Mutant& mutant, const std::set<CleanRun>& runs) const override {
    for (const CleanRun& run : runs) {
      if (runner::interruption() != 0) return {Fate::untried};
      runner::Launch request = request_for(run.number);
      request.options = run.options_for(mutant, request.options);
      request.timeout_seconds = run.timeout_seconds();
      if (Verdict verdict = verdict_of(runner::launch(request)); verdict.fate != Fate::survived) return verdict;
    }
    return {Fate::survived};
  }

  std::vector<std::string> command_;
  sim::Options options_;
  uint64_t schedules_;
};

}  // namespace

std::unique_ptr<Subject> program_subject(std::vector<std::string> command, sim::Options options, uint64_t schedules) {
  return std::make_unique<ProgramSubject>(std::move(command), std::move(options), schedules);
}

}  // namespace simtcheck::cli
