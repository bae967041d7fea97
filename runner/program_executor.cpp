#include "runner/program_executor.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "runner/interrupt.h"
#include "sim/journal/search_link.h"

namespace simtcheck::runner {
namespace {

bool receive_run(int socket, sim::RunSummary& summary, std::vector<sim::Alternative>& alternatives) {
  return sim::receive_bytes(socket, std::as_writable_bytes(std::span(&summary, 1))) &&
         sim::receive_list(socket, alternatives);
}

}  // namespace

ProgramExecutor::ProgramExecutor(Launch launch, unsigned jobs, double seconds)
    : launch_(std::move(launch)), jobs_(jobs), seconds_(seconds) {
  launch_.silent = launch_.options.search = true;
  launch_.options.schedule.policy = sim::Policy::directed;
}

ProgramExecutor::~ProgramExecutor() {
  for (const int socket : sockets_) close(socket);
}

Execution ProgramExecutor::run(const std::vector<sim::Choice>& choices, unsigned job) {
  if (choices.empty()) return run_from_start(choices);
  std::call_once(started_, [&] { start_servers(); });
  int& socket = sockets_[job];
  if (socket >= 0 && sim::send_list<sim::Choice>(socket, choices)) {
    if (!wait_for(socket)) return {Execution::Result::cut_short};
    if (std::optional<Execution> execution = run_from_snapshot(socket)) return std::move(*execution);
  }
  return run_from_start(choices);
}

Execution ProgramExecutor::run_from_start(const std::vector<sim::Choice>& choices) {
  constexpr double kLeastSeconds = 1;
  Launch request = launch_;
  request.options.schedule.forced = choices;
  request.timeout_seconds = std::max(seconds_left(), kLeastSeconds);
  const LaunchResult result = launch(request);
  if (choices.empty()) first_run_ = result;

  const sim::Outcome& outcome = result.outcome;
  const bool abandoned = outcome.search && outcome.search->abandoned;
  if (!outcome.findings.empty() || outcome.refusal) return {Execution::Result::failed};
  if (result.timed_out || interruption() != 0) return {Execution::Result::cut_short};
  if (result.exit_status != 0 && !abandoned) return {Execution::Result::failed};
  if (outcome.processes > 1) return in_doubt("more than one process uses the device");
  if (!outcome.search) return in_doubt("the program ends without running its exit handlers");
  const std::lock_guard lock(mutex_);
  known_doubts_.insert(sim::doubts_key(*outcome.search));
  for (const sim::SourceLine& line : outcome.search->lines) known_lines_.insert(line_key(line));
  return {.notes = *outcome.search};
}

// The sockets are numbered from far above ours, so that making one never closes another.
void ProgramExecutor::start_servers() {
  const int first_socket = 64 + 4 * static_cast<int>(jobs_);
  journal_.write_options(launch_.options);
  Invocation invocation = silent_invocation(launch_, folder_.path());
  invocation.environment[sim::kSearchVariable] = fmt::format("{} {} {}", getpid(), first_socket, jobs_);
  std::vector<int> its_ends;
  for (unsigned job = 0; job < jobs_; ++job) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot make a socket");
    sockets_.push_back(ends[0]);
    its_ends.push_back(ends[1]);
    invocation.redirections.push_back({first_socket + static_cast<int>(job), ends[1]});
  }
  server_.emplace(invocation);
  std::ranges::for_each(its_ends, close);

  for (int& socket : sockets_) {
    sim::RunSummary summary;
    std::vector<sim::Alternative> none;
    if (!wait_for(socket) || !receive_run(socket, summary, none)) close(std::exchange(socket, -1));
  }
  sim::Outcome before;
  journal_.read_into(before);
}

bool ProgramExecutor::wait_for(int socket) const {
  for (pollfd input{socket, POLLIN, 0}; poll(&input, 1, kTick.count()) <= 0;) {
    if (seconds_left() < 0 || interruption() != 0) return false;
  }
  return true;
}

// Gives nothing if the run has more to tell than its summary can.
std::optional<Execution> ProgramExecutor::run_from_snapshot(int socket) {
  sim::RunSummary summary;
  Execution execution;
  sim::SearchNotes& notes = execution.notes;
  if (!receive_run(socket, summary, notes.alternatives) || !summary.is_clean) return std::nullopt;
  notes.abandoned = summary.abandoned;
  notes.last_forced = summary.last_forced;
  notes.relies_on_launch_order = summary.relies_on_launch_order;
  const std::lock_guard lock(mutex_);
  const bool is_known = known_doubts_.contains(summary.doubts) &&
                        std::ranges::all_of(notes.alternatives, [&](const sim::Alternative& alternative) {
                          return known_lines_.contains(alternative.line);
                        });
  return is_known ? std::optional(std::move(execution)) : std::nullopt;
}

bool ProgramExecutor::had_other_processes() {
  sim::Outcome since;
  if (server_) journal_.read_into(since);
  return since.launches != 0;
}

}  // namespace simtcheck::runner
