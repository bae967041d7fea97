#include "fuzz/campaign/prove_case.h"

namespace simtcheck::fuzz {

CaseProof prove_case(Worker& worker, Trial trial, double seconds) {
  trial.options.schedule.policy = sim::Policy::directed;
  trial.options.search = true;
  const auto execute = [&](const std::vector<sim::Choice>& choices, unsigned /*job*/) -> runner::Execution {
    trial.options.schedule.forced = choices;
    Verdict verdict = worker.run(trial);
    std::optional<sim::SearchNotes>& notes = verdict.outcome.search;
    // The property sees a run that is abandoned as a device that has failed.
    if (verdict.findings != 0 || (!verdict.failures.empty() && !(notes && notes->abandoned)))
      return {runner::Execution::Result::failed};
    return notes ? runner::Execution{.notes = std::move(*notes)}
                 : runner::in_doubt("more than one process uses the device");
  };
  CaseProof result{runner::search(execute, {.seconds = seconds})};
  if (!result.proof.failure) return result;

  trial.options.search = false;
  trial.options.schedule.forced = *result.proof.failure;
  result.verdict = worker.run(result.trial = trial);
  if (result.verdict.failures.empty()) {
    result.proof.failure.reset();
    result.proof.doubts.push_back({"a run failed, and passed when it was repeated"});
  }
  return result;
}

}  // namespace simtcheck::fuzz
