#include "sim/api/simulation.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "sim/api/context.h"
#include "sim/api/waiting.h"
#include "sim/text/text.h"

namespace simtcheck::sim::runtime {
namespace {

constexpr int kFindingStatus = 66;
constexpr int kRefusalStatus = 125;

void print(const std::string& text) { std::fprintf(stderr, "simtcheck: %s\n", text.c_str()); }

// A failed assert on the host is how many tests fail, and their schedule and coverage are wanted most of all.
void publish_totals_on_abort() {
  const auto handler = [](int signal) {
    std::signal(signal, SIG_DFL);
    if (!host_thread().function) host_api("abort", [] { simulation().publish_totals(); });
    std::raise(signal);
  };
  if (const auto previous = std::signal(SIGABRT, handler); previous != SIG_DFL) std::signal(SIGABRT, previous);
}

// This runs after the program's own exit handlers and destructors, which may still use the device.
__attribute__((destructor)) void at_unload() {
  if (!simulation().has_device()) return;
  host_api("exit", [] {
    simulation().finish_work();
    simulation().stop_if_hung();
    simulation().publish_totals();
  });
}

}  // namespace

Simulation& simulation() {
  static Simulation instance;
  return instance;
}

Call current_call() { return {host_thread().function, simulation().sites().capture()}; }

void refuse_here(const std::string& message) {
  throw Refused(message, simulation().sites().resolve(current_call().site));
}

System& Simulation::device() {
  if (!device_) start(journal_ ? journal_->read_options() : Options{});
  return *device_;
}

void Simulation::start(const Options& options) {
  log_ = FindingLog(options);
  options_ = options;
  outcome_ = {};
  owner_ = getpid();
  device_lost_ = false;
  if (!device_) {
    device_ = std::make_unique<System>(*this);
    // Registered late, so it runs before most of the program's objects go.
    on_exit([](int, void*) { host_api("exit", [] { simulation().finish_work(); }); }, nullptr);
    if (!controlled_ && (options.record || options.coverage)) publish_totals_on_abort();
  }
  device_->reset(options);
}

void Simulation::begin(const Options& options) {
  controlled_ = true;
  start(options);
  ++epoch_;
  context().clear();
}

Outcome Simulation::outcome() const {
  Outcome whole = outcome_;
  whole.suppressed.resize(options_.suppressions.size());
  if (device_) device_->summarise(whole);
  return whole;
}

void Simulation::report(Finding finding) {
  for (Location& location : finding.locations) {
    location.host_source = sites_.resolve(location.host);
    if (location.kernel.empty() && location.host != HostSite::none) location.source = location.host_source;
  }
  finding.allocated_source = sites_.resolve(finding.allocated);
  Outcome part;
  if (log_.file(std::move(finding), controlled_ ? outcome_ : part) && !controlled_) publish(part);
}

void Simulation::publish(const Outcome& part) const {
  if (journal_) {
    try {
      return journal_->append(part);
    } catch (const std::runtime_error& error) {
      print(error.what());  // The launcher may be gone, or the disk full. Say the rest here.
    }
  }
  for (const Finding& finding : part.findings) print(to_text(finding));
  if (part.refusal) print(to_text(*part.refusal));
}

void Simulation::count_launch() const {
  if (journal_ && !controlled_) journal_->count_launch();
}

void Simulation::reset_device() {
  device_lost_ = sticky_error() != cudaSuccess;
  ++epoch_;
  context().clear();
  device().clear();
}

cudaError_t Simulation::sticky_error() const {
  if (outcome_.refusal) return cudaErrorNotSupported;
  if (device_lost_) return cudaErrorDevicesUnavailable;
  switch (device_ ? device_->fault() : Fault::none) {
    case Fault::none:
      return cudaSuccess;
    case Fault::illegal_address:
      return cudaErrorIllegalAddress;
    case Fault::misaligned_address:
      return cudaErrorMisalignedAddress;
    case Fault::illegal_instruction:
      return cudaErrorIllegalInstruction;
    case Fault::assertion:
      return cudaErrorAssert;
    case Fault::hang:
      return cudaErrorLaunchTimeout;
    default:
      return cudaErrorLaunchFailure;
  }
}

void Simulation::refuse(Refusal refusal) {
  if (!outcome_.refusal) outcome_.refusal = std::move(refusal);
  if (controlled_) return;
  publish({.refusal = outcome_.refusal});
  stop(kRefusalStatus);
}

void Simulation::stop_if_hung() {
  if (!controlled_ && device_ && device_->fault() == Fault::hang) stop(kFindingStatus);
}

void Simulation::stop(int status) const {
  publish_totals();
  std::fflush(stdout);
  _exit(status);
}

void Simulation::finish_work() {
  if (controlled_ || owner_ != getpid()) return;
  exiting_ = true;
  // A kernel that waits for the host to write to it is left running, as it would be on a GPU.
  if (sticky_error() == cudaSuccess) device_->synchronize(device_->clock(), host_shares_memory());
}

void Simulation::publish_totals() const {
  if (!journal_ || controlled_ || owner_ != getpid() || !device_) return;
  Outcome totals;
  device_->summarise(totals);
  publish(totals);
}

}  // namespace simtcheck::sim::runtime
