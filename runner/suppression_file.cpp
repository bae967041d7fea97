#include "runner/suppression_file.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <sstream>
#include <stdexcept>

#include "runner/files.h"
#include "sim/base/names.h"
#include "sim/journal/suppressions.h"
#include "sim/text/text.h"

namespace simtcheck::runner {
namespace {

constexpr size_t kMostMebibytes = 1;

// The line's words up to any comment, a space apart.
std::string words_of(const std::string& line) {
  std::istringstream words(line);
  std::string rule;
  for (std::string word; words >> word && !word.starts_with('#');) rule += (rule.empty() ? "" : " ") + word;
  return rule;
}

std::string read_text(const std::string& path) {
  std::string text = read_file(path, kMostMebibytes);
  if (text.find('\0') != std::string::npos) throw std::invalid_argument(path + ": not UTF-8 text");
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (size_t i = 0; i < text.size(); ++i)
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  return text;
}

}  // namespace

std::vector<std::string> read_suppressions(const std::string& path) {
  std::istringstream lines(read_text(path));
  std::vector<std::string> rules;
  size_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    const std::string rule = words_of(line);
    if (rule.empty()) continue;
    try {
      const sim::Suppression checked(rule);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}:{}: {}", path, number, error.what()));
    }
    rules.push_back(rule);
  }
  return rules;
}

void add_suppressions(const std::string& path, const std::vector<sim::Finding>& findings) {
  const bool exists = std::filesystem::exists(path);
  std::string text = exists ? read_file(path, kMostMebibytes) : "";
  std::vector<std::string> rules = exists ? read_suppressions(path) : std::vector<std::string>();
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  for (const sim::Finding& finding : findings) {
    const std::string rule = fmt::format("{} code {}", name_of(finding.kind), fingerprint(finding));
    if (std::ranges::count(rules, rule) != 0) continue;
    rules.push_back(rule);
    std::string comment = headline(finding);
    for (const sim::Location& location : finding.locations) comment += "\n  " + excerpt(location.source);
    text += fmt::format("{}# {}\n{}\n", text.empty() ? "" : "\n", boost::replace_all_copy(comment, "\n", "\n# "), rule);
  }
  write_file(path, text, Folders::must_exist);
}

}  // namespace simtcheck::runner
