// How a launcher and the processes under it talk: through a folder that an environment variable names.
// The launcher leaves the options there. Each process appends partial outcomes as they happen, a line each, so
// nothing is lost if it crashes.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "sim/base/outcome.h"

namespace simtcheck::sim {

class Journal {
 public:
  static constexpr const char* kVariable = "SIMTCHECK_JOURNAL";

  // A mapped file, which a process can still reach with a full disk, no descriptors or another user's rights.
  struct Tally {
    std::atomic<uint64_t> launches;
    std::atomic<uint64_t> checked_launches;
    std::atomic<uint64_t> operators;         // A framework's own, which the CPU computed.
    std::atomic<uint64_t> tested_schedules;  // Those whose findings went to a test in the process, and not here.
    std::atomic<uint64_t> tests_findings;
    std::atomic<uint64_t> work_left;
    std::atomic<uint64_t> lost_reports;
    std::atomic<uint64_t> parts;
    std::atomic<uint64_t> instructions;  // So far, for a progress line.
  };

  explicit Journal(std::string folder) : folder_(std::move(folder)) {}
  static std::optional<Journal> from_environment();

  // All of these throw std::runtime_error if the folder cannot be used.
  void write_options(const Options& options) const;
  Options read_options() const;
  Tally& tally() const;
  void append(const Outcome& part) const;

  // Adds to `sum` all that was written or counted since the last call. Its lists only grow, and hold no repeats.
  void read_into(Outcome& sum);

 private:
  std::string folder_;
  mutable std::shared_ptr<Tally> tally_;
  uint64_t bytes_read_ = 0;
};

}  // namespace simtcheck::sim
