// `simtcheck run`: an unchanged CUDA program on the simulator, under one schedule or many.
#include <CLI/CLI.hpp>

#include "cli/program_report.h"
#include "cli/simulator_options.h"
#include "runner/schedule_file.h"

namespace simtcheck::cli {
namespace {

struct Request {
  runner::Exploration exploration;
  ProgramReport report;
};

int run(const CLI::App& command, Request& request) {
  runner::Launch& launch = request.exploration.launch;
  ProgramReport& files = request.report;
  launch.options.record = !files.trace_file.empty();
  launch.options.coverage = !files.coverage_file.empty();
  if (!files.load_file.empty()) launch.options.schedule = runner::read_schedule_file(files.load_file);
  files.begin(launch);
  runner::RunReport report = runner::explore(request.exploration);
  return files.finish(command, launch, report);
}

Command::Action declare(CLI::App& command) {
  const auto request = std::make_shared<Request>();
  runner::Exploration& exploration = request->exploration;
  ProgramReport& report = request->report;
  add_program(command, exploration.launch.command)->required();
  add_simulator_options(command, exploration.launch.options);
  add_number(command, "--schedules", exploration.schedules, "Try this many seeds, up to the first that fails", 1);
  command.add_flag("--allow-no-launches", exploration.allow_no_launches, "Accept a program that launches no kernel");
  report.declare(command);
  command.add_option("--coverage", report.coverage_file, "Write device-code coverage as lcov")->type_name("FILE");
  command.add_option("--trace", report.trace_file, "Write the last schedule for Perfetto")->type_name("FILE");
  command.add_flag("--shrink", report.shrinks, "Reduce a failing schedule to the steps that matter");
  command.add_option("--load-schedule", report.load_file, "Follow the steps of a shrunk schedule")
      ->type_name("FILE")
      ->excludes("--seed", "--policy", "--schedules");
  command.footer(
      "Exits with 66 on a finding, 125 on a usage error or something unsupported, or else as the program did.");
  return [&command, request] { return run(command, *request); };
}

const Command kRun("run", "Run a CUDA program on the simulator, and report what is wrong with it", declare);

}  // namespace
}  // namespace simtcheck::cli
