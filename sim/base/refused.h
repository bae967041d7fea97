#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "sim/base/finding.h"

namespace simtcheck::sim {

// Thrown for an unsupported feature, an unreadable binary or a passed limit. It becomes Outcome::refusal.
class Refused : public std::runtime_error {
 public:
  explicit Refused(const std::string& message, SourceLine source = {})
      : std::runtime_error(message), source(std::move(source)) {}

  SourceLine source;
};

}  // namespace simtcheck::sim
