// This process's device, and where its findings go.
#pragma once

#include <sys/types.h>

#include <optional>

#include "sim/api/entry.h"
#include "sim/api/host_sites.h"
#include "sim/base/refused.h"
#include "sim/exec/system.h"
#include "sim/journal/finding_log.h"
#include "sim/journal/journal.h"

namespace simtcheck::sim::runtime {

// A process reports in one of three ways: to its launcher's journal; to itself, once it has used the control
// interface; or, with neither, to standard error.
class Simulation final : public FindingSink {
 public:
  // Made on first use, so that a shell or a test driver that inherits the simulator pays nothing for it.
  System& device();
  bool has_device() const { return device_ != nullptr; }
  const Options& options() const { return options_; }
  HostSites& sites() { return sites_; }
  // Counts the times that the device lost its memory and streams.
  uint64_t epoch() const { return epoch_; }
  bool is_controlled() const { return controlled_; }
  bool is_exiting() const { return exiting_; }

  // The control interface. `begin` throws std::invalid_argument for bad options.
  void begin(const Options& options);
  Outcome outcome() const;

  void report(Finding finding) override;
  void count_launch() const;
  void reset_device();
  cudaError_t sticky_error() const;

  // Unless the process is controlled, these end it.
  void refuse(Refusal refusal);
  void stop_if_hung();

  // Runs the work that is still queued at exit, and later tells the launcher the totals.
  void finish_work();
  void publish_totals() const;

 private:
  void start(const Options& options);
  void publish(const Outcome& part) const;
  [[noreturn]] void stop(int status) const;

  const std::optional<Journal> journal_ = Journal::from_environment();
  std::unique_ptr<System> device_;
  pid_t owner_ = 0;  // A forked child has a copy of the device, and must not report it again.
  Options options_;
  FindingLog log_;
  HostSites sites_;
  Outcome outcome_;  // Kept only when controlled.
  uint64_t epoch_ = 0;
  bool controlled_ = false;
  bool exiting_ = false;
  bool device_lost_ = false;  // It was reset after a fault. A GPU then serves that process no more.
};

Simulation& simulation();
inline System& device() { return simulation().device(); }

// The runtime call under way, and where the program made it.
Call current_call();
// Throws Refused, with the line of the call under way.
[[noreturn]] void refuse_here(const std::string& message);

}  // namespace simtcheck::sim::runtime
