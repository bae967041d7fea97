#include "sim/journal/suppressions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <map>
#include <sstream>
#include <stdexcept>

#include "sim/base/names.h"
#include "sim/text/patterns.h"

namespace simtcheck::sim {

Suppression::Suppression(const std::string& rule) {
  std::istringstream words(rule);
  std::string kind;
  std::string by;
  std::getline(words >> kind >> by >> std::ws, glob_);
  const std::map<std::string, By> ways{{"file", By::place},     {"line", By::place}, {"function", By::function},
                                       {"frame", By::frame},    {"code", By::code},  {"variable", By::variable},
                                       {"library", By::library}};
  if (glob_.empty() || !ways.contains(by))
    throw std::invalid_argument(
        "expected 'KIND file GLOB', 'KIND function GLOB', 'KIND line FILE:NUMBER', 'KIND frame GLOB', 'KIND variable "
        "GLOB', 'KIND library GLOB' or 'KIND code FINGERPRINT'");
  kind_ = named<Kind>(kind);
  if (!kind_ && kind != "*")
    throw std::invalid_argument(fmt::format("'{}' is not * or one of {}", kind, fmt::join(spellings(Kind{}), ", ")));
  by_ = ways.at(by);
  only_unfenced_copies_ = glob_.ends_with(" cp.async");
  if (only_unfenced_copies_) glob_.resize(glob_.find_last_not_of(' ', glob_.rfind(' ')) + 1);
  if (by_ == By::library && (glob_.ends_with(" shared") || glob_.ends_with(" global"))) {
    in_shared_memory_ = glob_.ends_with(" shared");
    glob_.resize(glob_.rfind(' '));
  }
  if (by != "line") return;
  const size_t colon = glob_.rfind(':');
  const char* end = glob_.data() + glob_.size();
  if (colon == std::string::npos || colon == 0 || std::from_chars(&glob_[colon + 1], end, line_).ptr != end ||
      line_ == 0)
    throw std::invalid_argument(fmt::format("'{}' is not FILE:NUMBER", glob_));
  glob_.resize(colon);
}

bool Suppression::matches(const Location& location) const {
  const auto named_so = [&](const std::string& function) { return !function.empty() && name_matches(glob_, function); };
  if (by_ == By::frame)
    return any_frame_matches(glob_, location.source) || any_frame_matches(glob_, location.host_source);
  if (by_ == By::function) return named_so(location.source.function) || named_so(location.kernel);
  return (line_ == 0 || line_ == location.source.line) && path_matches(glob_, location.source.file);
}

// Without line information, or with nothing inlined, only the kernel's name tells whose code it is.
bool Suppression::is_in_library(const Location& location) const {
  const SourceLine& source = location.source;
  const bool is_users_line = !source.file.empty() && std::ranges::count(source.library_files, source.file) == 0;
  if (!is_users_line && !location.kernel.empty() && name_matches(glob_, location.kernel)) return true;
  return path_matches(glob_, location.source.file) ||
         std::ranges::any_of(location.source.library_files,
                             [&](std::string_view file) { return path_matches(glob_, std::string(file)); });
}

bool Suppression::matches(const Finding& finding, const std::string& its_fingerprint) const {
  if (kind_.value_or(finding.kind) != finding.kind || finding.locations.empty()) return false;
  if (only_unfenced_copies_ && !finding.is_unfenced_copy) return false;
  if (by_ == By::code) return glob_ == its_fingerprint;
  if (by_ == By::variable) return !finding.variable.empty() && name_matches(glob_, finding.variable);
  if (by_ == By::frame && any_frame_matches(glob_, finding.allocated_source)) return true;
  if (by_ != By::library)
    return std::ranges::any_of(finding.locations, [&](const Location& at) { return matches(at); });
  if (finding.across_streams || in_shared_memory_ == !finding.in_shared_memory) return false;
  // What a library has read may go on to the program's own functor.
  if (finding.kind == Kind::uninitialized) return is_in_library(finding.locations.front());
  return std::ranges::all_of(finding.locations, [&](const Location& at) { return is_in_library(at); });
}

}  // namespace simtcheck::sim
