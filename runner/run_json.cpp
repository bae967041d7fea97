#include "runner/proof_text.h"
#include "runner/run_report.h"
#include "sim/base/names.h"
#include "sim/journal/json.h"
#include "sim/journal/json_reader.h"

namespace simtcheck::runner {
namespace {

using Json = nlohmann::json;

Json proof_json(const Proof& proof, const sim::Options& options) {
  const bool is_undecided = proof.verdict() == Proof::Verdict::undecided;
  Json lines = Json::array();
  for (const Proof::Line& line : busiest_lines(proof))
    lines.push_back({{"file", line.source.file}, {"line", line.source.line}, {"alternatives", line.alternatives}});
  return {{"verdict", name_of(proof.verdict())},
          {"executions", proof.executions},
          {"abandoned", proof.abandoned},
          {"assumptions", assumptions_of(proof, options)},
          {"reasons", is_undecided ? reasons_of(proof) : std::vector<std::string>()},
          {"branching", lines},
          {"shard",
           {{"index", proof.shard.index},
            {"count", proof.shard.count},
            {"is_clean", proof.is_complete && proof.doubts.empty() && !proof.failure},
            {"of", proof.subject}}}};
}

}  // namespace

std::string to_json(const RunReport& report) {
  const sim::Outcome& outcome = report.outcome;
  const Json parts = Json::parse(to_json_text(sim::Outcome{
      .findings = outcome.findings, .notes = outcome.notes, .refusal = outcome.refusal, .watched = outcome.watched}));
  Json suppressions = Json::array();
  for (size_t i = 0; i < outcome.suppressed.size(); ++i)
    suppressions.push_back({{"rule", report.options.suppressions[i]}, {"count", outcome.suppressed[i]}});
  Json json{{"format", 1},
            {"seed", report.options.schedule.seed},
            {"policy", name_of(outcome.policy)},
            {"schedule_version", report.options.schedule.version},
            {"forced_choices", report.options.schedule.forced.size()},
            {"schedules", report.schedules},
            {"exit_status", report.exit_status},
            {"launches", outcome.launches},
            {"checked_launches", report.options.checks ? outcome.checked_launches : 0},
            {"operators_on_cpu", report.python.operators},
            {"findings_in_tests", report.python.tests_findings},
            {"instructions", outcome.instructions},
            {"findings", parts["findings"]},
            {"notes", parts["notes"]},
            {"refusal", parts["refusal"]},
            {"suppressions", suppressions},
            {"library_suppressions", outcome.library_suppressed},
            {"past_error_limit", outcome.past_error_limit},
            {"watched", parts["watched"]},
            {"one_schedule_decides", is_decided(report)},
            {"replay", report.replay}};
  if (report.proof) json.update(proof_json(*report.proof, report.options));
  return sim::json_dump(json, 2) + '\n';
}

}  // namespace simtcheck::runner
