// Rules that hide findings, as docs/guides/suppressions.md describes them.
#pragma once

#include <optional>
#include <string>

#include "sim/base/finding.h"

namespace simtcheck::sim {

class Suppression {
 public:
  // Throws std::invalid_argument, saying what is wrong with the rule.
  explicit Suppression(const std::string& rule);

  // True if any one of the finding's locations fits, or for a library's rule if all do.
  bool matches(const Finding& finding, const std::string& its_fingerprint = {}) const;
  bool needs_fingerprint() const { return by_ == By::code; }

 private:
  enum class By : uint8_t { place, function, frame, code, variable, library };

  bool matches(const Location& location) const;
  bool is_in_library(const Location& location) const;

  std::optional<Kind> kind_;
  By by_ = By::place;
  std::optional<bool> in_shared_memory_;
  bool only_unfenced_copies_ = false;
  std::string glob_;
  uint32_t line_ = 0;  // 0 for the whole file.
};

}  // namespace simtcheck::sim
