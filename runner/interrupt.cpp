#include "runner/interrupt.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace simtcheck::runner {
namespace {

std::atomic<int> received = 0;
std::atomic<int> guards = 0;

void on_signal(int signal) {
  received = signal;
  if (guards > 0) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void handle_unless_ignored(int signal, void (*handler)(int)) {
  struct sigaction before {};
  sigaction(signal, nullptr, &before);
  if (before.sa_handler != SIG_IGN) std::signal(signal, handler);
}

}  // namespace

InterruptGuard::InterruptGuard() {
  ++guards;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) handle_unless_ignored(signal, on_signal);
  handle_unless_ignored(SIGXFSZ, [](int) {});  // Unlike SIG_IGN, a handler is not passed on to programs.
}

InterruptGuard::~InterruptGuard() { --guards; }

void catch_interrupts() {
  static const InterruptGuard for_good;
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, on_signal);
  std::signal(SIGXFSZ, SIG_IGN);  // For workers too: a full log is no crash of theirs.
}

int interruption() { return received; }

}  // namespace simtcheck::runner
