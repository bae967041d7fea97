#include <fmt/format.h>

#include <filesystem>

#include "runner/proof_text.h"
#include "runner/run_report.h"
#include "sim/base/names.h"
#include "sim/journal/json.h"
#include "sim/journal/json_reader.h"
#include "sim/text/text.h"

namespace simtcheck::runner {
namespace {

using Json = nlohmann::json;

std::string dump(const Json& document) { return sim::json_dump(document, 2) + '\n'; }

// A path under the working directory stays relative, which is how code hosts match it to a repository.
std::string uri_of(const std::string& file) {
  const std::string path = sim::display_path(file);
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = (byte < 0x80 && std::isalnum(byte)) || std::string_view("-._~/").find(c) != std::string::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

Json message(const std::string& text) { return {{"text", text}}; }

Json sarif_location(const sim::SourceLine& source, const std::string& text) {
  Json location{{"message", message(text)}};
  if (!source.file.empty()) location["physicalLocation"]["artifactLocation"]["uri"] = uri_of(source.file);
  if (!source.file.empty() && source.line != 0) location["physicalLocation"]["region"]["startLine"] = source.line;
  if (!source.function.empty()) location["logicalLocations"][0]["fullyQualifiedName"] = sim::demangle(source.function);
  return location;
}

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

// SARIF allows a result only one place. The first line that is known is that; the rest are related to it.
Json sarif_result(const sim::Finding& finding) {
  Json result{{"ruleId", name_of(finding.kind)},
              {"ruleIndex", static_cast<int>(finding.kind)},
              {"level", finding.note ? "note" : "error"},
              {"message", message(headline(finding) + (finding.advice.empty() ? "" : ". ") + advice_text(finding))}};
  std::vector<sim::Location> parties = finding.locations;
  std::ranges::stable_partition(parties, [](const sim::Location& party) { return !party.source.file.empty(); });
  for (size_t i = 0; i < parties.size(); ++i) {
    const sim::Location& party = parties[i];
    Json location = sarif_location(party.source, deed(finding, party));
    location["id"] = i;
    result[i == 0 ? "locations" : "relatedLocations"].push_back(location);
  }
  return result;
}

}  // namespace

std::string to_json(const RunReport& report) {
  const sim::Outcome& outcome = report.outcome;
  const Json parts = Json::parse(
      to_json_text(sim::Outcome{.findings = outcome.findings, .notes = outcome.notes, .refusal = outcome.refusal}));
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
            {"one_schedule_decides", is_decided(report)},
            {"replay", report.replay}};
  if (report.proof) json.update(proof_json(*report.proof, report.options));
  return dump(json);
}

std::string to_sarif(const RunReport& report, const std::string& version) {
  const sim::Outcome& outcome = report.outcome;
  Json run;
  run["tool"]["driver"] = {{"name", "simtcheck"}, {"version", version}};
  for (const std::string_view kind : spellings(sim::Kind{})) run["tool"]["driver"]["rules"].push_back({{"id", kind}});
  run["results"] = Json::array();
  for (const auto* findings : {&outcome.findings, &outcome.notes})
    for (const sim::Finding& finding : *findings) run["results"].push_back(sarif_result(finding));
  Json& invocation = run["invocations"][0];
  invocation = {{"commandLine", report.replay}, {"executionSuccessful", !outcome.refusal}};
  if (outcome.refusal)
    invocation["toolExecutionNotifications"][0] = {{"level", "error"}, {"message", message(outcome.refusal->message)}};
  return dump({{"version", "2.1.0"}, {"runs", Json::array({run})}});
}

}  // namespace simtcheck::runner
