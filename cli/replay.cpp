// `simtcheck replay`: a saved case, again.
#include "fuzz/campaign/replay.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/simulator_options.h"
#include "cli/suite_options.h"
#include "fuzz/campaign/failure.h"
#include "runner/files.h"
#include "runner/story.h"

namespace simtcheck::cli {
namespace {

struct Request {
  std::string path;
  fuzz::CaseFile file;
  sim::Policy stored_policy{};
  SuiteChoice suite;
  uint64_t schedules = 100;
  double seconds = 30;
  std::string trace_file;
};

void require_property(fuzz::Worker& worker, const Request& request) {
  const std::string& name = request.file.property;
  if (std::ranges::count(worker.properties(), name, &fuzz::PropertyInfo::name) != 0) return;
  throw std::invalid_argument(fmt::format(
      "{}: property: {} has none named \"{}\"", request.path,
      request.suite.path.empty() ? "the built-in suite (name another with --suite)" : request.suite.path, name));
}

void write_trace(fuzz::Worker& worker, fuzz::Trial trial, const std::string& path) {
  trial.options.record = true;
  runner::write_file(path, runner::perfetto_trace(worker.run(trial).outcome));
}

std::string verdict_line(const Request& request, const fuzz::Replay& result, bool on_gpu) {
  const fuzz::CaseFile& file = request.file;
  const fuzz::Failure* failure = result.failure(file);
  if (!failure) {
    if (on_gpu) return fmt::format("passed: {}, {} times on the GPU", file.property, result.runs);
    return fmt::format("passed: {}, under {} schedule{}", file.property, result.runs, result.runs == 1 ? "" : "s");
  }
  std::string line = "FAILED: " + file.property;
  if (!file.failure.kind.empty()) {
    line += failure->same_as(file.failure)
                ? ", in the way that was recorded"
                : fmt::format(", but the case recorded another failure: {} {}", file.failure.kind, file.failure.where);
  }
  if (result.runs > 1 && !on_gpu)
    line += fmt::format("; the stored schedule passes, and --policy by-seed --seed {} fails",
                        result.trial.options.schedule.seed);
  return line;
}

int replay(const Request& request) {
  fuzz::Worker worker(request.suite.resolve());
  const bool on_gpu = worker.suite().on_gpu;
  if (on_gpu && !request.trace_file.empty()) throw std::invalid_argument("--trace needs the simulator");
  require_property(worker, request);
  fuzz::Replay result;
  try {
    result = fuzz::replay(worker, request.file, runner::Budget(request.schedules - 1, request.seconds));
  } catch (const fuzz::BadInput& error) {
    throw std::invalid_argument(fmt::format("{}: {}", request.path, error.what()));
  }

  const fuzz::Failure* failure = result.failure(request.file);
  if (!failure && result.verdict.dropped)
    throw std::invalid_argument(request.path + ": input: the property drops this case, so nothing was tested");
  for (const std::string& note : result.verdict.notes) std::cout << "note: " << note << '\n';
  if (!result.misfit.empty()) std::cout << "note: " << result.misfit << '\n';
  if (failure) {
    std::cout << fuzz::describe(result.verdict, *failure) << '\n'
              << fuzz::input_text(result.verdict.input) << result.story() << '\n';
  }
  std::cout << verdict_line(request, result, on_gpu) << '\n';
  if (!request.trace_file.empty()) write_trace(worker, result.trial, request.trace_file);
  return failure ? 1 : 0;
}

Command::Action declare(CLI::App& command) {
  const auto request = std::make_shared<Request>();
  // Options take effect in the order that they are declared, so the simulator's override those in the file.
  const auto load = [request](const std::string& path) {
    request->path = path;
    request->file = fuzz::read_case_file(path);
    request->stored_policy = request->file.options.schedule.policy;
  };
  command.add_option_function<std::string>("case", load, "A case file")->type_name("")->required();
  add_suite_options(command, request->suite);
  add_simulator_options(command, request->file.options);
  add_number(command, "--schedules", request->schedules, "If the stored schedule passes, try up to this many in all",
             1);
  command.add_option("--time", request->seconds, "Try them for no longer than this (default 30)")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e9).description(""));
  command.add_option("--trace", request->trace_file, "Write the schedule as a trace for ui.perfetto.dev")
      ->type_name("FILE");
  command.footer("Exits with 0 on a pass, 1 on a failure, and 125 on a usage error or a case that cannot be used.");
  return [&command, request] {
    sim::Schedule& schedule = request->file.options.schedule;
    if (command.count("--policy") != 0 && schedule.policy != request->stored_policy) schedule.forced.clear();
    const bool is_new = schedule.forced.empty() && command.count("--seed") + command.count("--policy") != 0;
    if (is_new && command.count("--schedule-version") == 0) schedule.version = sim::kScheduleVersion;
    return replay(*request);
  };
}

const Command kReplay("replay", "Run a saved case again", declare);

}  // namespace
}  // namespace simtcheck::cli
