// A suite as the subject of mutation. Its cases are those of `simtcheck fuzz` with the same seed.
#include <fmt/format.h>

#include "cli/mutate_subject.h"
#include "cli/suite_options.h"
#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/dispatcher.h"
#include "fuzz/campaign/worker.h"
#include "runner/interrupt.h"
#include "runner/parallel.h"
#include "runner/stopwatch.h"
#include "sim/text/text.h"

namespace simtcheck::cli {
namespace {

constexpr uint64_t kInstructionsToStartACase = 10'000;  // Roughly, in time.

class SuiteSubject final : public Subject {
 public:
  SuiteSubject(const SuitePart& choice, const sim::Options& options)
      : suite_(SuiteChoice{choice.suite}.resolve()),
        options_(options),
        cases_(choice.cases),
        properties_(fuzz::matching(fuzz::Worker(suite_).properties(), choice.globs)) {}

 private:
  fuzz::Trial trial_of(size_t number) const {
    const std::string& property = properties_[number % properties_.size()].name;
    return fuzz::fresh_trial(options_.schedule.seed, property, number / properties_.size(), options_);
  }

  void run_clean(size_t jobs) override {
    try {
      runner::in_parallel(properties_.size(), jobs, [&](size_t property) { run_clean_property(property); });
    } catch (const runner::Interrupted&) {
      throw std::runtime_error("interrupted");
    }
  }

  void run_clean_property(size_t property) {
    fuzz::Worker worker(suite_);
    std::set<std::string> kernels;
    uint64_t spent = 0;  // As the order of runs, it gives each property an equal share of the time until a kill.
    for (uint64_t index = 0; index <= (cases_ - 1) / properties_[property].cost; ++index) {
      const size_t number = index * properties_.size() + property;
      fuzz::Trial trial = trial_of(number);
      trial.options.coverage = true;
      const runner::Stopwatch time;
      fuzz::Verdict verdict = worker.run(trial);
      const double seconds = time.seconds();
      check_clean(trial, verdict);

      // The list is long, and can grow only when another kernel runs.
      for (const sim::CoveredBlock& block : verdict.outcome.coverage)
        trial.options.list_mutants |= kernels.insert(block.kernel).second;
      if (trial.options.list_mutants) verdict = worker.run(trial);
      spent += kInstructionsToStartACase + verdict.outcome.instructions;
      record({number, verdict.outcome.instructions, seconds, spent}, verdict.outcome);
    }
  }

  void check_clean(const fuzz::Trial& trial, const fuzz::Verdict& verdict) const {
    if (verdict.failures.empty()) return;
    throw std::runtime_error(
        fmt::format("{} fails with no mutant ({}). To see how: simtcheck fuzz --suite {} --seed {} --cases {} {}",
                    trial.property, verdict.failures[0].headline(), sim::shell_quote(suite_.program.string()),
                    options_.schedule.seed, cases_, trial.property));
  }

  Verdict run_mutant(const sim::Mutant& mutant, const std::set<CleanRun>& runs) const override try {
    fuzz::Suite suite = suite_;
    suite.watchdog_seconds = std::ranges::max(runs, {}, &CleanRun::seconds).timeout_seconds();
    fuzz::Worker worker(suite);
    Verdict result{Fate::survived};
    for (const CleanRun& run : runs) {
      if (runner::interruption() != 0) return {Fate::untried};
      fuzz::Trial trial = trial_of(run.number);
      trial.options = run.options_for(mutant, trial.options);
      const fuzz::Verdict verdict = worker.run(trial);
      if (verdict.failures.empty()) continue;
      const fuzz::Failure& failure = verdict.failures[0];
      if (failure.kind != "unsupported") return {Fate::killed, fmt::format("{}: {}", trial.property, failure.kind)};
      result = {Fate::refused, failure.headline()};  // Another case may yet kill it.
    }
    return result;
  } catch (const runner::Interrupted&) {
    return {Fate::untried};
  }

  fuzz::Suite suite_;
  sim::Options options_;
  uint64_t cases_;
  std::vector<fuzz::PropertyInfo> properties_;
};

}  // namespace

std::unique_ptr<Subject> suite_subject(const SuitePart& choice, const sim::Options& options) {
  runner::catch_interrupts();
  return std::make_unique<SuiteSubject>(choice, options);
}

}  // namespace simtcheck::cli
