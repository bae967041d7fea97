#include "sim/host/fault_signals.h"

#include <ucontext.h>

#include <atomic>
#include <cerrno>
#include <fstream>
#include <string>

namespace simtcheck::sim::host {
namespace {

// Signal handlers are handed no state.
std::atomic<FaultHandler*> installed = nullptr;
struct sigaction programs_fault {};
struct sigaction programs_trap {};

#ifdef __x86_64__
void pass_on(int signal, siginfo_t* info, void* context) {
  struct sigaction& kept = signal == SIGSEGV ? programs_fault : programs_trap;
  const struct sigaction action = kept;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    installed = nullptr;
    std::signal(signal, SIG_DFL);
    std::raise(signal);
    return;
  }
  if ((action.sa_flags & SA_RESETHAND) != 0) kept = {};
  (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, info, context) : action.sa_handler(signal);
}

bool take(int signal, const siginfo_t& info, greg_t* registers) {
  constexpr greg_t kStepFlag = 0x100;
  constexpr greg_t kWriteFault = 2;
  FaultHandler* const handler = installed;
  if (handler == nullptr) return false;
  if (signal == SIGTRAP) {
    if (!handler->on_step()) return false;
    registers[REG_EFL] &= ~kStepFlag;
    return true;
  }
  if (info.si_code != SEGV_ACCERR) return false;
  const FaultHandler::Next next =
      handler->on_fault({reinterpret_cast<uint64_t>(info.si_addr), (registers[REG_ERR] & kWriteFault) != 0});
  if (next == FaultHandler::Next::step) registers[REG_EFL] |= kStepFlag;
  return next != FaultHandler::Next::not_ours;
}

void on_signal(int signal, siginfo_t* info, void* context) {
  const int error = errno;
  const bool taken = take(signal, *info, static_cast<ucontext_t*>(context)->uc_mcontext.gregs);
  errno = error;
  if (!taken) pass_on(signal, info, context);
}
#endif

}  // namespace

bool handle_faults([[maybe_unused]] FaultHandler& handler) {
#ifdef __x86_64__
  if (installed != nullptr) return true;
  struct sigaction ours {};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  sigaction(SIGSEGV, &ours, &programs_fault);
  sigaction(SIGTRAP, &ours, &programs_trap);
  installed = &handler;
#endif
  return installed != nullptr;
}

bool can_step() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "TracerPid:") continue;
  return status >> word && word == "0";
}

struct sigaction* programs_action(int signal) {
  if (installed == nullptr || (signal != SIGSEGV && signal != SIGTRAP)) return nullptr;
  return signal == SIGSEGV ? &programs_fault : &programs_trap;
}

}  // namespace simtcheck::sim::host
