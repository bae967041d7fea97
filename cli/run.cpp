// `simtcheck run`: an unchanged CUDA program on the simulator, under one schedule or many.
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <fstream>
#include <set>

#include "cli/launcher.h"
#include "cli/run_shrink.h"
#include "cli/simulator_options.h"
#include "fuzz/coverage/coverage.h"
#include "fuzz/schedule/story.h"
#include "runner/run_report.h"
#include "sim/base/names.h"
#include "sim/text/text.h"

namespace simtcheck::cli {
namespace {

constexpr int kFindingStatus = 66;

struct Request {
  Launch launch;
  uint64_t schedules = 1;
  bool allow_no_launches = false;
  bool shrink = false;
  std::string json_file;
  std::string sarif_file;
  std::string trace_file;
  std::string coverage_file;
  std::string load_file;
  std::string save_file = "simtcheck-schedule.json";
};

void write_file(const std::string& path, const std::string& text) {
  if (path.empty()) return;
  std::ofstream file(path);
  if (!(file << text).flush()) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

LaunchResult launch_or_refuse(const Launch& request) {
  try {
    return launch(request);
  } catch (const std::runtime_error& error) {
    return {.exit_status = kUsageError, .outcome = {.refusal = sim::Refusal{error.what()}}};
  }
}

void add_schedule(sim::RunReport& report, const sim::Options& options, LaunchResult result) {
  sim::Outcome& outcome = result.outcome;
  for (size_t i = 0; i < std::min(outcome.suppressed.size(), report.outcome.suppressed.size()); ++i)
    outcome.suppressed[i] += report.outcome.suppressed[i];
  std::set<std::string> seen;
  outcome.notes.insert(outcome.notes.begin(), report.outcome.notes.begin(), report.outcome.notes.end());
  std::erase_if(outcome.notes, [&](const sim::Finding& note) { return !seen.insert(sim::identity(note)).second; });
  ++report.schedules;
  report.all_launches += outcome.launches;
  report.options = options;
  report.outcome = std::move(outcome);
  report.exit_status = result.exit_status;
  report.signal = result.signal;
}

int status_of(const sim::RunReport& report) {
  if (!report.outcome.findings.empty()) return kFindingStatus;
  if (report.outcome.refusal) return kUsageError;
  return report.exit_status == 0 && interruption() != 0 ? 128 + interruption() : report.exit_status;
}

// Why a run that passed proves nothing, if it does not.
const char* doubt_about(const Request& request, const sim::Outcome& outcome) {
  if (outcome.launches == 0 && !request.allow_no_launches)
    return "the program launched no kernel, so nothing was tested (--allow-no-launches accepts that)";
  if (outcome.unused_forced_choices != 0)
    return "the saved schedule no longer fits the program, so its failure was not tried again: explore with "
           "--schedules";
  return nullptr;
}

sim::RunReport explore(const Request& request, fuzz::Coverage& coverage) {
  sim::RunReport report{.first_seed = request.launch.options.schedule.seed};
  const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
  for (Launch next = request.launch; report.schedules < request.schedules && status_of(report) == 0;
       ++next.options.schedule.seed) {
    if (input_start >= 0) lseek(STDIN_FILENO, input_start, SEEK_SET);  // Every schedule reads the same input file.
    add_schedule(report, next.options, launch_or_refuse(next));
    coverage.add(report.outcome.coverage);
    if (const char* doubt = doubt_about(request, report.outcome); doubt && status_of(report) == 0)
      report.outcome.refusal = {doubt};
  }
  return report;
}

// `schedule_file` holds the report's schedule, if that has forced choices.
std::string replay_line(const CLI::App& command, const Request& request, const sim::Schedule& schedule,
                        const std::string& schedule_file) {
  std::vector<std::string> words{"simtcheck", "run"};
  const auto add = [&](const std::vector<std::string>& more) { words.insert(words.end(), more.begin(), more.end()); };
  if (schedule.forced.empty()) {
    add({"--seed", std::to_string(schedule.seed)});
    if (schedule.policy != sim::Policy::by_seed) add({"--policy", std::string(name_of(schedule.policy))});
  } else {
    add({"--load-schedule", schedule_file});
  }
  add(given_simulator_options(command, "--policy"));
  add({"--"});
  add(request.launch.command);
  return sim::shell_line(words);
}

int run(const CLI::App& command, Request request) {
  sim::Options& options = request.launch.options;
  options.record = !request.trace_file.empty();
  options.coverage = !request.coverage_file.empty();
  if (!request.load_file.empty()) options.schedule = read_schedule_file(request.load_file);
  // Find out now if a report cannot be written, and leave no old one behind to be taken for this run's.
  for (const std::string& path : {request.json_file, request.sarif_file, request.trace_file, request.coverage_file})
    write_file(path, "");

  fuzz::Coverage coverage;
  const auto start = std::chrono::steady_clock::now();
  sim::RunReport report = explore(request, coverage);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const bool shrunk = request.shrink && status_of(report) != 0 && !report.outcome.refusal &&
                      shrink(request.launch.command, time.count() / static_cast<double>(report.schedules), report);
  const sim::Schedule& schedule = report.options.schedule;
  report.replay = replay_line(command, request, schedule, shrunk ? request.save_file : request.load_file);
  if (options.coverage) report.coverage = coverage.summary();

  fmt::print(stderr, "{}", sim::to_text(report));
  write_file(request.json_file, sim::to_json(report));
  write_file(request.sarif_file, sim::to_sarif(report, SIMTCHECK_VERSION));
  write_file(request.trace_file, fuzz::perfetto_trace(report.outcome));
  write_file(request.coverage_file, coverage.lcov());
  if (shrunk && !schedule.forced.empty()) write_file(request.save_file, schedule_file_text(schedule));
  return status_of(report);
}

Command::Action declare(CLI::App& command) {
  const auto request = std::make_shared<Request>();
  add_program(command, request->launch.command)->required();
  add_simulator_options(command, request->launch.options);
  add_number(command, "--schedules", request->schedules, "Try this many seeds, up to the first that fails", 1);
  command.add_flag("--allow-no-launches", request->allow_no_launches, "Accept a program that launches no kernel");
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
