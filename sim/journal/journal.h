// How a launcher and the processes under it talk: through a folder that an environment variable names.
// The launcher leaves the options there. Each process appends partial outcomes as they happen, a line each, so
// nothing is lost if it crashes.
#pragma once

#include <optional>
#include <string>

#include "sim/base/outcome.h"

namespace simtcheck::sim {

class Journal {
 public:
  static constexpr const char* kVariable = "SIMTCHECK_JOURNAL";

  explicit Journal(std::string folder) : folder_(std::move(folder)) {}
  static std::optional<Journal> from_environment();

  // All of these throw std::runtime_error if the folder cannot be used.
  void write_options(const Options& options) const;
  Options read_options() const;
  void append(const Outcome& part) const;
  void count_launch() const;
  Outcome read_outcome() const;  // The sum of all parts.

 private:
  std::string folder_;
  mutable uint64_t* launches_ = nullptr;  // A mapped file, since launches are too many for a line each.
};

}  // namespace simtcheck::sim
