#include "fuzz/campaign/shrink_case.h"

#include "fuzz/campaign/failure.h"
#include "fuzz/campaign/prove_case.h"
#include "fuzz/campaign/shrink_input.h"
#include "runner/schedule_shrink.h"
#include "runner/story.h"

namespace simtcheck::fuzz {
namespace {

constexpr uint64_t kInputRuns = 5000;
constexpr uint64_t kScheduleRuns = 3000;

class InputStage {
 public:
  InputStage(Worker& worker, Evidence& evidence, double seconds)
      : worker_(worker), evidence_(evidence), target_(evidence.file.failure), budget_(kInputRuns, seconds) {}

  void run() {
    count_tries_needed();
    shrink(Mode::fit);
    // As a recipe, data follows a shrinking size, so its elements are spelt out only now.
    const std::string before = evidence_.file.input;
    if (attempt(before, Mode::spell_out) && evidence_.file.input != before) shrink(Mode::spell_out);
  }

 private:
  // Try number 0 keeps the schedule. On a GPU, the others are plain repeats.
  Trial trial(const std::string& input, Mode mode, uint64_t number) const {
    Trial trial = evidence_.file.trial(mode);
    trial.input = input;
    if (number != 0) trial.options.schedule = {.seed = trial.options.schedule.seed + number};
    return trial;
  }

  // A smaller input has other schedules, so a failure that needs a rare one must be given several chances.
  void count_tries_needed() {
    constexpr uint64_t kProbes = 4;
    if (target_.kind == "timeout") return;
    uint64_t repeats = 0;
    for (uint64_t number = 1; number <= kProbes && budget_.take(); ++number)
      repeats += worker_.run(trial(evidence_.file.input, Mode::fit, number)).find(target_) ? 1 : 0;
    tries_ = repeats == kProbes ? 1 : repeats == 0 ? 24 : 8;
  }

  // Random schedules may never show what a proof has found.
  bool attempt_proof(const std::string& input, Mode mode) {
    constexpr double kSeconds = 1;
    if (!budget_.take()) return false;
    const CaseProof result = prove_case(worker_, trial(input, mode, 0), kSeconds);
    const Failure* failure = result.verdict.find(target_);
    if (failure)
      failing_[result.verdict.input] = evidence_ = evidence_of(result.trial, result.verdict, *failure, false);
    return failure != nullptr;
  }

  bool attempt(const std::string& input, Mode mode) {
    if (evidence_.file.options.schedule.policy == sim::Policy::directed) return attempt_proof(input, mode);
    for (uint64_t number = 0; number < tries_ && budget_.take(); ++number) {
      const Trial tried = trial(input, mode, number);
      const Verdict verdict = worker_.run(tried);
      if (verdict.dropped && verdict.failures.empty()) return false;
      if (const Failure* failure = verdict.find(target_)) {
        failing_[verdict.input] = evidence_ = evidence_of(tried, verdict, *failure, worker_.suite().on_gpu);
        return true;
      }
    }
    return false;
  }

  void shrink(Mode mode) {
    failing_[evidence_.file.input] = evidence_;
    const auto try_input = [&](const std::string& input) {
      return attempt(input, mode) ? std::optional(evidence_.file.input) : std::nullopt;
    };
    // The last input that failed may be one that the shrinker had already left behind.
    const auto best = failing_.find(shrink_input(std::string(evidence_.file.input), try_input, budget_));
    if (best != failing_.end()) evidence_ = best->second;
  }

  Worker& worker_;
  Evidence& evidence_;
  Failure target_;
  runner::Budget budget_;
  uint64_t tries_ = 1;
  std::map<std::string, Evidence> failing_;
};

void shrink_its_schedule(Worker& worker, Evidence& evidence, double seconds) {
  Trial trial = evidence.file.trial(Mode::exact);
  Verdict verdict;
  const auto rerun = [&](const sim::Options& options) {
    trial.options = options;
    verdict = worker.run(trial);
    return verdict.find(evidence.file.failure) ? std::optional(verdict.outcome) : std::nullopt;
  };
  runner::Budget budget(kScheduleRuns, seconds);
  sim::Options options = evidence.file.options;
  const std::optional<runner::ShrunkSchedule> shrunk = runner::shrink_schedule(options, rerun, budget);
  if (shrunk) options.schedule = shrunk->schedule;
  if (!shrunk || !rerun(options)) {
    evidence.story = "schedule: it could not be reduced to forced choices, so its seed repeats it\n";
    return;
  }
  evidence = evidence_of(trial, verdict, *verdict.find(evidence.file.failure), false);
  if (verdict.outcome.launches != 0) evidence.story = runner::tell_steps(shrunk->steps, shrunk->schedule.policy);
}

}  // namespace

Evidence evidence_of(const Trial& trial, const Verdict& verdict, const Failure& failure, bool on_gpu) {
  CaseFile file{trial.property, verdict.input, trial.options};
  file.options.coverage = file.options.list_mutants = file.options.record = false;
  file.failure = {failure.kind, failure.where, describe(verdict, failure)};
  file.found_on_gpu = on_gpu;
  return {file, "", verdict.attachments};
}

void shrink_case(Worker& worker, Evidence& evidence, double seconds) {
  InputStage(worker, evidence, seconds).run();
  const std::string& kind = evidence.file.failure.kind;
  if (!worker.suite().on_gpu && kind != "crash" && kind != "timeout" && kind != "unsupported")
    shrink_its_schedule(worker, evidence, seconds);
  evidence.file.shrunk = true;
}

}  // namespace simtcheck::fuzz
