#include "fuzz/campaign/replay.h"

#include <fmt/format.h>

#include "runner/story.h"

namespace simtcheck::fuzz {
namespace {

std::string misfit(const CaseFile& file, const Verdict& verdict, bool on_gpu) {
  if (on_gpu) return file.found_on_gpu ? "" : "a GPU cannot follow the stored schedule";
  if (file.found_on_gpu) return "the case was found on a GPU, so it has no schedule";
  if (!sim::is_followed(file.schedule_version))
    return fmt::format("schedule.version is {}, and this simtcheck follows versions 1 to {}", file.schedule_version,
                       sim::kScheduleVersion);
  if (verdict.outcome.unused_forced_choices == 0) return "";
  return fmt::format("the stored schedule no longer fits the code: {} of its {} forced choices did not apply",
                     verdict.outcome.unused_forced_choices, file.options.schedule.forced.size());
}

}  // namespace

const Failure* Replay::failure(const CaseFile& file) const {
  if (const Failure* same = verdict.find(file.failure)) return same;
  return verdict.failures.empty() ? nullptr : &verdict.failures.front();
}

std::string Replay::story() const {
  const bool listed = takes_choices(trial.options.schedule.policy) && verdict.outcome.launches != 0;
  return listed ? runner::tell_steps(verdict.outcome.choices, verdict.outcome.policy) : "";
}

Replay replay(Worker& worker, const CaseFile& file, runner::Budget exploration) {
  Replay result{file.trial(Mode::exact)};
  result.trial.options.record = takes_choices(file.options.schedule.policy);
  if (worker.suite().on_gpu) result.trial.options.schedule = {};
  result.verdict = worker.run(result.trial);
  result.misfit = misfit(file, result.verdict, worker.suite().on_gpu);
  result.trial.options.record = false;
  for (result.runs = 1; result.verdict.failures.empty() && !result.verdict.dropped && exploration.take();
       ++result.runs) {
    result.trial.options.schedule = {.seed = file.options.schedule.seed + result.runs};
    result.verdict = worker.run(result.trial);
  }
  return result;
}

}  // namespace simtcheck::fuzz
