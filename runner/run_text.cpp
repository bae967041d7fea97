#include <fmt/format.h>

#include <cstring>

#include "runner/proof_text.h"
#include "runner/run_report.h"
#include "sim/base/names.h"
#include "sim/text/text.h"

namespace simtcheck::runner {
namespace {

std::string summary(const RunReport& report, uint64_t suppressed) {
  const sim::Outcome& outcome = report.outcome;
  const uint64_t seed = report.options.schedule.seed;
  std::string out = fmt::format("simtcheck: {} ran ", counted(report.all_launches, "kernel"));
  out += report.python.tested_schedules != 0 ? "in the tests' schedules"
         : report.schedules > 1
             ? fmt::format("in {} schedules (seeds {} to {})", report.schedules, report.first_seed, seed)
             : fmt::format("with seed {}", seed);
  out += ": " + (!outcome.findings.empty()           ? counted(outcome.findings.size(), "finding")
                 : !report.baseline.empty()          ? counted(report.baseline.size(), "finding") + ", now suppressed"
                 : outcome.refusal                   ? "no verdict"
                 : report.python.tests_findings != 0 ? "findings went to the tests that made them"
                                                     : "no findings");
  if (const size_t causes = first_of_each_cause(outcome.findings).size(); causes != outcome.findings.size())
    out += " with " + counted(causes, "cause");
  if (outcome.past_error_limit != 0) out += fmt::format(", and {} past --error-limit", outcome.past_error_limit);
  if (!outcome.notes.empty())
    out += fmt::format(", {} (--strict shows and counts them)", counted(outcome.notes.size(), "note"));
  if (suppressed != 0) out += fmt::format(", {} suppressed", suppressed);
  if (outcome.library_suppressed != 0)
    out += fmt::format(", {} excused in CUDA's libraries", outcome.library_suppressed);
  if (report.unchecked_launches != 0)
    out += fmt::format(", {} unchecked", counted(report.unchecked_launches, "kernel"));
  if (!report.options.checks) out += ", checks off";
  return out + '\n';
}

}  // namespace

bool is_decided(const RunReport& report) {
  const sim::Outcome& outcome = report.outcome;
  return report.one_schedule_decides && outcome.launches != 0 && outcome.findings.empty() && !outcome.refusal &&
         report.baseline.empty() && report.python.tested_schedules == 0 && report.signal == 0;
}

std::string to_text(const RunReport& report, const std::set<std::string>& shown) {
  const sim::Outcome& outcome = report.outcome;
  std::string out;
  for (const sim::Finding* finding : first_of_each_cause(outcome.findings)) {
    const std::string text = to_text(*finding);
    if (!shown.contains(text) && !finding->told_to_test) out += '\n' + text;
  }
  if (std::ranges::none_of(outcome.findings, &sim::Finding::told_to_test)) out += same_causes(outcome.findings);
  if (!report.options.watch.empty()) out += '\n' + watched_text(outcome);
  if (!report.steps.empty()) out += '\n' + report.steps;
  if (!out.empty() || !shown.empty()) out += '\n';
  for (const sim::Finding& note : outcome.notes)
    out += headline(note) + (note.locations.empty() ? "" : ", at " + position(note.locations.back().source)) + '\n';

  uint64_t suppressed = 0;
  for (size_t i = 0; i < outcome.suppressed.size(); ++i) {
    suppressed += outcome.suppressed[i];
    if (outcome.suppressed[i] == 0)
      out += fmt::format("simtcheck: unused suppression: {}\n", report.options.suppressions[i]);
  }
  if (report.python.operators != 0)
    out += fmt::format("simtcheck: {} of PyTorch's own ran on the CPU, checked as reads and writes of their tensors\n",
                       counted(report.python.operators, "operator"));
  if (report.options.coverage) out += "simtcheck: " + report.coverage.summary() + '\n';
  if (outcome.refusal) out += "simtcheck: " + to_text(*outcome.refusal);
  // A test runner tells of its own failures, and how to replay them.
  const bool has_failed_by_itself =
      report.exit_status != 0 && !outcome.refusal && (report.python.tested_schedules == 0 || report.signal != 0);
  if (report.signal != 0) {
    out += fmt::format("simtcheck: the program was ended by signal {} ({})\n", report.signal, strsignal(report.signal));
  } else if (has_failed_by_itself && outcome.findings.empty()) {
    out += fmt::format("simtcheck: the program exited with status {}\n", report.exit_status);
  }
  if (report.proof) {
    if (!outcome.refusal || report.proof->failure) out += to_text(*report.proof, report.options);
  } else if (report.all_launches != 0 || !outcome.refusal) {
    if (is_decided(report)) out += "simtcheck: no thread sees when another runs, so one schedule decides all\n";
    out += summary(report, suppressed);
  }
  if (!outcome.findings.empty() || has_failed_by_itself) out += "replay: " + report.replay + '\n';
  return out;
}

}  // namespace simtcheck::runner
