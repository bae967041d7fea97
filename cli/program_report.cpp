#include "cli/program_report.h"

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/simulator_options.h"
#include "runner/files.h"
#include "runner/schedule_file.h"
#include "runner/story.h"
#include "sim/base/names.h"
#include "sim/text/text.h"

namespace simtcheck::cli {
namespace {

// A path is empty if the file was not asked for.
void write_report(const std::string& path, const std::string& text) {
  if (!path.empty()) runner::write_file(path, text, runner::Folders::must_exist);
}

// `schedule_file` holds the report's schedule, if that has forced choices.
std::string replay_line(const CLI::App& command, const runner::Launch& launch, const sim::Schedule& schedule,
                        const std::string& schedule_file) {
  std::vector<std::string> words{"simtcheck", "run"};
  const auto add = [&](const std::vector<std::string>& more) { words.insert(words.end(), more.begin(), more.end()); };
  if (schedule.forced.empty()) {
    add({"--seed", std::to_string(schedule.seed)});
    if (schedule.policy != sim::Policy::by_seed) add({"--policy", std::string(name_of(schedule.policy))});
    if (schedule.version != sim::kScheduleVersion && command.count("--schedule-version") == 0)
      add({"--schedule-version", std::to_string(schedule.version)});
  } else {
    add({"--load-schedule", schedule_file});
  }
  add(given_simulator_options(command, "--policy"));
  add({"--"});
  add(launch.command);
  return sim::shell_line(words);
}

}  // namespace

void ProgramReport::declare(CLI::App& command) {
  command.add_option("--json", json_file_, "Write the report as JSON")->type_name("FILE");
  command.add_option("--sarif", sarif_file_, "Write the report as SARIF 2.1.0")->type_name("FILE");
  command.add_option("--save-schedule", save_file_, "Where a shrunk schedule is kept")
      ->type_name("FILE")
      ->capture_default_str();
}

void ProgramReport::begin(runner::Launch& launch) {
  for (const std::string& path : {json_file_, sarif_file_, trace_file, coverage_file}) write_report(path, "");
  launch.on_finding = [this](const sim::Finding& finding) {
    if (finding.told_to_test || (!finding.cause.empty() && !causes_.insert(finding.cause).second)) return;
    if (const auto [text, is_new] = shown_.insert(sim::to_text(finding)); is_new)
      console.say('\n' + text->substr(0, text->size() - 1));
  };
}

int ProgramReport::finish(const CLI::App& command, const runner::Launch& launch, runner::RunReport& report) {
  const bool has_failed = !report.outcome.findings.empty() || report.exit_status != 0;
  const bool shrunk = shrinks && has_failed && !report.outcome.refusal && runner::shrink(launch.command, report);
  if (!shrinks && explains) runner::explain_wrong_result(launch.command, report);
  const sim::Schedule& schedule = report.options.schedule;
  const bool saves = (shrunk || report.proof) && !schedule.forced.empty();
  report.replay = replay_line(command, launch, schedule, saves ? save_file_ : load_file);
  std::cerr << runner::to_text(report, shown_);
  if (!json_file_.empty()) write_report(json_file_, runner::to_json(report));
  if (!sarif_file_.empty())
    write_report(sarif_file_, runner::to_sarif(report, SIMTCHECK_VERSION, launch.command.front()));
  if (!trace_file.empty()) write_report(trace_file, runner::perfetto_trace(report.outcome));
  if (!coverage_file.empty()) write_report(coverage_file, report.coverage.lcov());
  if (saves) write_report(save_file_, runner::schedule_file_text(schedule));
  return status_of(report);
}

}  // namespace simtcheck::cli
