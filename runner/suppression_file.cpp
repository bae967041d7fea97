#include "runner/suppression_file.h"

#include <fmt/format.h>

#include <sstream>
#include <stdexcept>

#include "runner/files.h"
#include "sim/journal/suppressions.h"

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

}  // namespace simtcheck::runner
