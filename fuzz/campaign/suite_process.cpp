#include "fuzz/campaign/suite_process.h"

#include <fmt/format.h>
#include <poll.h>

#include <csignal>
#include <cstring>

#include "runner/interrupt.h"

namespace simtcheck::fuzz {
namespace {

runner::Invocation invocation_for(const Suite& suite, const LineSocket& socket) {
  return {.words = {suite.program, kWorkerFlag, suite.backend()},
          .search_path = false,
          .environment = suite.environment,
          // Standard output is for results.
          .redirections = {{kWorkerSocket, socket.descriptor()},
                           {STDIN_FILENO, "/dev/null"},
                           {STDOUT_FILENO, STDERR_FILENO}},
          // The terminal's Ctrl-C would look like a crash.
          .own_group = true};
}

}  // namespace

SuiteProcess::SuiteProcess(const Suite& suite, const std::atomic<bool>* cancelled) : cancelled_(cancelled) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  socket_.emplace(ends[0]);
  const LineSocket its_end(ends[1]);
  try {
    process_.emplace(invocation_for(suite, its_end));
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), "cannot run the suite " + suite.program.string());
  }
}

void SuiteProcess::start_watchdog(double seconds) {
  watchdog_ = {};
  allowed_seconds_ = seconds;
}

bool SuiteProcess::is_cancelled() const { return runner::interruption() != 0 || (cancelled_ && *cancelled_); }

bool SuiteProcess::wait_for_input() {
  while (!is_cancelled()) {
    pollfd input{socket_->descriptor(), POLLIN, 0};
    if (poll(&input, 1, runner::kTick.count()) > 0) return true;
    timed_out_ = watchdog_.seconds() > allowed_seconds_;
    if (timed_out_) return false;
  }
  return false;
}

std::string SuiteProcess::read() {
  if (std::optional<std::string> line = socket_->read([this] { return wait_for_input(); })) return std::move(*line);
  process_->send(SIGKILL);  // A process that is already ending keeps its own status.
  const auto [status, signal] = process_->reap();
  if (is_cancelled()) throw runner::Interrupted();
  if (timed_out_) throw Ended{true, false, fmt::format("no answer in {} s", allowed_seconds_)};
  if (signal == 0) throw Ended{false, false, fmt::format("exit status {}", status)};
  throw Ended{false, signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP,
              fmt::format("signal {} ({})", signal, strsignal(signal))};
}

}  // namespace simtcheck::fuzz
