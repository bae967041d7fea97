#include "sim/journal/finding_log.h"

#include <fmt/format.h>

#include <stdexcept>

#include "sim/text/text.h"

namespace simtcheck::sim {

FindingLog::FindingLog(const Options& options) : strict_(options.strict) {
  for (const std::string& rule : options.suppressions) {
    try {
      suppressions_.emplace_back(rule);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("options.suppressions[{}]: {}", suppressions_.size(), error.what()));
    }
  }
}

bool FindingLog::file(Finding finding, Outcome& outcome) {
  if (strict_) finding.note = false;
  if (!seen_.emplace(finding.note, identity(finding)).second) return false;
  outcome.suppressed.resize(suppressions_.size());
  for (size_t i = 0; i < suppressions_.size(); ++i) {
    if (!suppressions_[i].matches(finding)) continue;
    ++outcome.suppressed[i];
    return true;
  }
  (finding.note ? outcome.notes : outcome.findings).push_back(std::move(finding));
  return true;
}

}  // namespace simtcheck::sim
