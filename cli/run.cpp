// `simtcheck run`: an unchanged CUDA program on the simulator, under one schedule or many.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/simulator_options.h"
#include "runner/explore.h"
#include "runner/files.h"
#include "runner/schedule_file.h"
#include "runner/story.h"
#include "sim/base/names.h"
#include "sim/text/text.h"

namespace simtcheck::cli {
namespace {

struct Request {
  runner::Exploration exploration;
  bool shrink = false;
  std::string json_file;
  std::string sarif_file;
  std::string trace_file;
  std::string coverage_file;
  std::string load_file;
  std::string save_file = "simtcheck-schedule.json";
};

// A path is empty if the file was not asked for.
void write_report(const std::string& path, const std::string& text) {
  if (!path.empty()) runner::write_file(path, text, runner::Folders::must_exist);
}

// `schedule_file` holds the report's schedule, if that has forced choices.
std::string replay_line(const CLI::App& command, const Request& request, const sim::Schedule& schedule,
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
  add(request.exploration.launch.command);
  return sim::shell_line(words);
}

int run(const CLI::App& command, Request request) {
  sim::Options& options = request.exploration.launch.options;
  options.record = !request.trace_file.empty();
  options.coverage = !request.coverage_file.empty();
  if (!request.load_file.empty()) options.schedule = runner::read_schedule_file(request.load_file);
  // Find out now if a report cannot be written, and leave no old one behind to be taken for this run's.
  for (const std::string& path : {request.json_file, request.sarif_file, request.trace_file, request.coverage_file})
    write_report(path, "");

  std::set<std::string> shown;
  request.exploration.launch.on_finding = [&](const sim::Finding& finding) {
    std::cerr << '\n' + *shown.insert(sim::to_text(finding)).first;
  };
  runner::RunReport report = runner::explore(request.exploration);
  const bool shrunk = request.shrink && status_of(report) != 0 && !report.outcome.refusal &&
                      runner::shrink(request.exploration.launch.command, report);
  const sim::Schedule& schedule = report.options.schedule;
  report.replay = replay_line(command, request, schedule, shrunk ? request.save_file : request.load_file);

  std::cerr << runner::to_text(report, shown);
  write_report(request.json_file, runner::to_json(report));
  write_report(request.sarif_file, runner::to_sarif(report, SIMTCHECK_VERSION));
  write_report(request.trace_file, runner::perfetto_trace(report.outcome));
  write_report(request.coverage_file, report.coverage.lcov());
  if (shrunk && !schedule.forced.empty()) write_report(request.save_file, runner::schedule_file_text(schedule));
  return status_of(report);
}

Command::Action declare(CLI::App& command) {
  const auto request = std::make_shared<Request>();
  runner::Exploration& exploration = request->exploration;
  add_program(command, exploration.launch.command)->required();
  add_simulator_options(command, exploration.launch.options);
  add_number(command, "--schedules", exploration.schedules, "Try this many seeds, up to the first that fails", 1);
  command.add_flag("--allow-no-launches", exploration.allow_no_launches, "Accept a program that launches no kernel");
  command.add_option("--json", request->json_file, "Write the report as JSON")->type_name("FILE");
  command.add_option("--sarif", request->sarif_file, "Write the report as SARIF 2.1.0")->type_name("FILE");
  command.add_option("--coverage", request->coverage_file, "Write device-code coverage as lcov")->type_name("FILE");
  command.add_option("--trace", request->trace_file, "Write the last schedule for Perfetto")->type_name("FILE");
  command.add_flag("--shrink", request->shrink, "Reduce a failing schedule to the steps that matter");
  command.add_option("--save-schedule", request->save_file, "Where --shrink keeps those steps")
      ->type_name("FILE")
      ->capture_default_str()
      ->needs("--shrink");
  command.add_option("--load-schedule", request->load_file, "Follow the steps that --shrink kept")
      ->type_name("FILE")
      ->excludes("--seed", "--policy", "--schedules");
  command.footer(
      "Exits with 66 on a finding, 125 on a usage error or something unsupported, or else as the program did.");
  return [&command, request] { return run(command, *request); };
}

const Command kRun("run", "Run a CUDA program on the simulator, and report what is wrong with it", declare);

}  // namespace
}  // namespace simtcheck::cli
