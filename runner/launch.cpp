#include "runner/launch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <thread>
#include <utility>

#include "runner/installation.h"
#include "runner/interrupt.h"
#include "runner/journal_folder.h"
#include "runner/process.h"
#include "runner/stopwatch.h"
#include "sim/journal/journal.h"

namespace simtcheck::runner {
namespace {

constexpr double kSecondsForStragglers = 10;

// A pipe that the program and all that it starts hold open. It shows even one that is between fork and exec.
class Lifeline {
 public:
  Lifeline() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
  }
  Lifeline(const Lifeline&) = delete;
  ~Lifeline() {
    let_go();
    close(ends_[0]);
  }

  Redirection to_inherit() const { return {ends_[1], ends_[1]}; }
  void let_go() {
    if (ends_[1] >= 0) close(std::exchange(ends_[1], -1));
  }
  bool is_held() const {
    pollfd end{ends_[0], 0, 0};
    return poll(&end, 1, 0) <= 0;
  }

 private:
  std::array<int, 2> ends_{};
};

Invocation on_simulator(const Launch& request, const std::string& folder) {
  Invocation invocation{.words = request.command, .environment = simulator_environment()};
  invocation.environment[sim::Journal::kVariable] = folder;
  return invocation;
}

class Attempt {
 public:
  explicit Attempt(const Launch& request) : request_(request) { journal_.write_options(request.options); }

  LaunchResult run() {
    Process process(invocation());
    lifeline_.let_go();
    watch(process);
    const Exit exit = process.reap();
    result_.exit_status = exit.status;
    result_.signal = exit.signal;
    const bool is_over = await_stragglers();
    if (!is_over) folder_.kill_processes();
    read_journal();
    const sim::Journal::Tally& tally = journal_.tally();
    result_.python = {tally.operators, tally.tested_schedules, tally.tests_findings};

    sim::Outcome& outcome = result_.outcome;
    outcome.suppressed.resize(request_.options.suppressions.size());
    if (outcome.refusal || exit.status != 0 || interruption() != 0) return result_;
    outcome.refusal = doubt_about(outcome);
    if (!is_over) {
      outcome.refusal = {
          fmt::format("a process that the program started still ran {} s after it, and was killed. "
                      "Wait for it, or stop it, before the program ends",
                      kSecondsForStragglers)};
    }
    return result_;
  }

 private:
  Invocation invocation() const {
    Invocation invocation = (request_.silent ? silent_invocation : on_simulator)(request_, folder_.path());
    invocation.redirections.push_back(lifeline_.to_inherit());
    // A program that may be killed leads its own process group. Any other stays in ours, and keeps the terminal.
    invocation.own_group &= request_.timeout_seconds > 0 || request_.cancelled != nullptr;
    return invocation;
  }

  void read_journal() {
    const std::vector<sim::Finding>& findings = result_.outcome.findings;
    size_t told = findings.size();
    journal_.read_into(result_.outcome);
    while (request_.on_finding && told < findings.size()) request_.on_finding(findings[told++]);
  }

  void watch(Process& process) {
    const Stopwatch time;
    bool forwarded = false;
    while (!process.ends_within(kTick)) {
      read_journal();
      if (interruption() != 0 && !std::exchange(forwarded, true)) process.send(interruption());
      result_.timed_out = request_.timeout_seconds > 0 && time.seconds() > request_.timeout_seconds;
      result_.timed_out |= request_.cancelled != nullptr && *request_.cancelled;
      if (request_.on_progress) request_.on_progress(result_.outcome.launches, journal_.tally().instructions);
      if (result_.timed_out) process.send(SIGKILL);
    }
  }

  // What the program left in the background may yet launch kernels. Returns whether all of it has ended.
  bool await_stragglers() {
    const Stopwatch time;
    while (lifeline_.is_held() || folder_.has_processes()) {
      if (result_.exit_status != 0 || interruption() != 0 || time.seconds() > kSecondsForStragglers) return false;
      std::this_thread::sleep_for(kTick / 10);
      read_journal();
    }
    return true;
  }

  const Launch& request_;
  JournalFolder folder_;
  sim::Journal journal_{folder_.path()};
  Lifeline lifeline_;
  LaunchResult result_;
};

}  // namespace

Invocation silent_invocation(const Launch& request, const std::string& folder) {
  Invocation invocation = on_simulator(request, folder);
  invocation.redirections = {
      {STDIN_FILENO, input_is_file() ? fmt::format("/proc/{}/fd/0", getpid()) : "/dev/null"},
      {STDOUT_FILENO, request.output_file.empty() ? "/dev/null" : request.output_file},
      {STDERR_FILENO, request.output_file.empty() ? "/dev/null" : request.output_file + ".errors"}};
  invocation.own_group = true;
  return invocation;
}

bool input_is_file() {
  std::error_code ignored;
  return std::filesystem::is_regular_file("/proc/self/fd/0", ignored);
}

std::optional<sim::Refusal> doubt_about(const sim::Outcome& outcome) {
  if (outcome.lost_reports != 0)
    return {{"the program could not write its report to the temporary folder, so findings may be missing"}};
  if (outcome.work_left == 0) return std::nullopt;
  return {
      {fmt::format("the program ended with {} of its launches unfinished, so they were not checked. Wait for the "
                   "device before _exit, quick_exit or exec, and let every kernel end",
                   outcome.work_left)}};
}

LaunchResult launch(const Launch& request) {
  const InterruptGuard guard;
  return Attempt(request).run();
}

}  // namespace simtcheck::runner
