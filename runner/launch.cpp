#include "runner/launch.h"

#include <unistd.h>

#include <csignal>
#include <utility>

#include "runner/files.h"
#include "runner/installation.h"
#include "runner/interrupt.h"
#include "runner/process.h"
#include "runner/stopwatch.h"
#include "sim/journal/journal.h"

namespace simtcheck::runner {
namespace {

Invocation invocation_for(const Launch& request, const ScratchFolder& journal) {
  Invocation invocation{.words = request.command, .environment = simulator_environment()};
  invocation.environment[sim::Journal::kVariable] = journal.path();
  if (!request.silent) return invocation;
  invocation.redirections = {{STDIN_FILENO, "/dev/null"}, {STDOUT_FILENO, "/dev/null"}, {STDERR_FILENO, "/dev/null"}};
  // A program that may be killed leads its own process group. Any other stays in ours, and keeps the terminal.
  invocation.own_group = request.timeout_seconds > 0;
  return invocation;
}

// Returns whether its time ran out.
bool watch(Process& process, double timeout_seconds) {
  const Stopwatch time;
  bool forwarded = false;
  bool timed_out = false;
  while (!process.ends_within(kTick)) {
    if (interruption() != 0 && !std::exchange(forwarded, true)) process.send(interruption());
    timed_out = timeout_seconds > 0 && time.seconds() > timeout_seconds;
    if (timed_out) process.send(SIGKILL);
  }
  return timed_out;
}

}  // namespace

LaunchResult launch(const Launch& request) {
  const InterruptGuard guard;
  const ScratchFolder folder;
  const sim::Journal journal(folder.path());
  journal.write_options(request.options);

  Process process(invocation_for(request, folder));
  const bool timed_out = watch(process, request.timeout_seconds);
  const Exit exit = process.reap();
  LaunchResult result{exit.status, exit.signal, timed_out, journal.read_outcome()};
  result.outcome.suppressed.resize(request.options.suppressions.size());
  return result;
}

}  // namespace simtcheck::runner
