#include "sim/journal/suppressions.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <charconv>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "sim/base/names.h"

namespace simtcheck::sim {
namespace {

constexpr size_t kMaxFileBytes = 1 << 20;

// The glob may match the whole path, or what follows any of its slashes.
bool path_matches(const std::string& glob, const std::string& file) {
  const std::string path = std::filesystem::path(file).lexically_normal();
  const std::string tidy = std::filesystem::path(glob).lexically_normal();
  return !path.empty() &&
         (fnmatch(tidy.c_str(), path.c_str(), 0) == 0 || fnmatch(("*/" + tidy).c_str(), path.c_str(), 0) == 0);
}

// The line's words up to any comment, a space apart.
std::string words_of(const std::string& line) {
  std::istringstream words(line);
  std::string rule;
  for (std::string word; words >> word && !word.starts_with('#');) rule += (rule.empty() ? "" : " ") + word;
  return rule;
}

std::string read_text(const std::string& path) {
  std::ifstream file(path);
  std::string text(kMaxFileBytes + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  text.resize(file.gcount());
  if (text.size() > kMaxFileBytes) throw std::invalid_argument(path + ": a suppressions file may hold at most 1 MiB");
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  if (text.find('\0') != std::string::npos) throw std::invalid_argument(path + ": not UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  return text;
}

}  // namespace

Suppression::Suppression(const std::string& rule) {
  std::istringstream words(rule);
  std::string kind;
  std::string by;
  std::getline(words >> kind >> by >> std::ws, glob_);
  if (glob_.empty() || (by != "file" && by != "function" && by != "line"))
    throw std::invalid_argument("expected 'KIND file GLOB', 'KIND function GLOB' or 'KIND line FILE:NUMBER'");
  kind_ = named<Kind>(kind);
  if (!kind_ && kind != "*")
    throw std::invalid_argument(fmt::format("'{}' is not * or one of {}", kind, fmt::join(spellings(Kind{}), ", ")));
  by_function_ = by == "function";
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
  if (by_function_) return named_so(location.source.function) || named_so(location.kernel);
  return (line_ == 0 || line_ == location.source.line) && path_matches(glob_, location.source.file);
}

bool Suppression::matches(const Finding& finding) const {
  return kind_.value_or(finding.kind) == finding.kind &&
         std::ranges::any_of(finding.locations, [&](const Location& location) { return matches(location); });
}

std::vector<std::string> read_suppressions(const std::string& path) {
  std::istringstream lines(read_text(path));
  std::vector<std::string> rules;
  size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const std::string rule = words_of(line);
    if (rule.empty()) continue;
    try {
      const Suppression checked(rule);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}:{}: {}", path, number, error.what()));
    }
    rules.push_back(rule);
  }
  return rules;
}

}  // namespace simtcheck::sim
