#include "sim/journal/finding_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "sim/text/text.h"

namespace simtcheck::sim {
namespace {

const std::vector<Suppression>& shipped_rules() {
  static const std::vector<Suppression> rules = [] {
    std::istringstream lines(
#include "libraries.inc"
    );
    std::vector<Suppression> all;
    for (std::string line; std::getline(lines, line);)
      if (!line.empty() && !line.starts_with('#')) all.emplace_back(line);
    return all;
  }();
  return rules;
}

}  // namespace

FindingLog::FindingLog(const Options& options) : strict_(options.strict), limit_(options.error_limit) {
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
  const std::string print =
      std::ranges::any_of(suppressions_, &Suppression::needs_fingerprint) ? fingerprint(finding) : "";
  const auto hides = [&](const Suppression& rule) { return rule.matches(finding, print); };
  const size_t rule = std::ranges::find_if(suppressions_, hides) - suppressions_.begin();
  const bool by_user = rule < suppressions_.size();
  const bool by_library = !by_user && !strict_ && std::ranges::any_of(shipped_rules(), hides);
  if (!seen_.emplace(finding.note, rule, by_library, identity(finding)).second) return false;

  outcome.suppressed.resize(suppressions_.size());
  if (by_user) {
    ++outcome.suppressed[rule];
  } else if (by_library) {
    ++outcome.library_suppressed;
  } else if (!finding.note && limit_ != 0 && ++findings_ > limit_) {
    ++outcome.past_error_limit;
  } else {
    (finding.note ? outcome.notes : outcome.findings).push_back(std::move(finding));
  }
  return true;
}

}  // namespace simtcheck::sim
