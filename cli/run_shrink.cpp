#include "cli/run_shrink.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "fuzz/schedule/shrink.h"
#include "fuzz/schedule/story.h"
#include "sim/journal/json.h"
#include "sim/text/text.h"

namespace simtcheck::cli {
namespace {

constexpr uint64_t kMostRuns = 2000;
constexpr double kMostSeconds = 120;

bool fails_alike(const sim::RunReport& first, const LaunchResult& again) {
  const auto& findings = again.outcome.findings;
  if (again.timed_out || again.outcome.refusal || interruption() != 0) return false;
  if (first.outcome.findings.empty()) return findings.empty() && again.exit_status == first.exit_status;
  return std::ranges::count(findings, sim::identity(first.outcome.findings.front()), sim::identity) != 0;
}

}  // namespace

bool shrink(const std::vector<std::string>& command, double seconds, sim::RunReport& report) {
  LaunchResult last;
  const fuzz::Rerun rerun = [&](const sim::Options& options) -> std::optional<sim::Outcome> {
    if (interruption() != 0) return std::nullopt;
    last = launch({command, options, true, 10 * seconds + 5});
    return fails_alike(report, last) ? std::optional(last.outcome) : std::nullopt;
  };
  fuzz::Budget budget(kMostRuns, kMostSeconds);
  const auto shrunk = fuzz::shrink_schedule(report.options, rerun, budget);
  sim::Options options = report.options;
  if (shrunk) options.schedule = shrunk->schedule;
  if (!shrunk || !rerun(options)) {
    report.steps = "No shorter schedule was found: only the seed repeats this failure.\n";
    return false;
  }
  report.steps = fuzz::tell_steps(shrunk->steps);
  report.options = options;
  report.outcome.findings = last.outcome.findings;
  report.outcome.choices = last.outcome.choices;
  report.outcome.policy = last.outcome.policy;
  return true;
}

std::string schedule_file_text(const sim::Schedule& schedule) {
  return sim::to_json_text(sim::SavedSchedule{sim::kScheduleVersion, schedule}) + '\n';
}

sim::Schedule read_schedule_file(const std::string& path) {
  if (std::filesystem::file_size(path) > (64 << 20)) throw std::runtime_error(path + " is too large to be a schedule");
  const std::string text = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  sim::SavedSchedule saved;
  try {
    saved = sim::from_json_text<sim::SavedSchedule>(text);
  } catch (const std::invalid_argument& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
  if (saved.version != sim::kScheduleVersion) {
    throw std::runtime_error(fmt::format("{}: version: it is {}, and this simtcheck follows schedules of version {}",
                                         path, saved.version, sim::kScheduleVersion));
  }
  return saved.schedule;
}

}  // namespace simtcheck::cli
