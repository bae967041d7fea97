#include "recording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <sstream>
#include <stdexcept>

#include "operands.h"

namespace conformance {
namespace {

constexpr size_t kCasesShown = 6;

std::string digest(const Results& results) {
  uint64_t hash = 0;
  for (const uint64_t value : results) {
    hash = (hash + value + 1) * 0x9e37'79b9'7f4a'7c15;
    hash ^= hash >> 29;
  }
  return fmt::format("{:012x}", hash >> 16);
}

std::string operands_of(const Form& form, size_t index) {
  const std::vector<uint64_t>& values = input_values(form);
  std::string text;
  for (size_t input = 0; input < form.inputs.size(); ++input)
    text += fmt::format(" {:x}", values[input * form.settings.cases + index]);
  return text;
}

}  // namespace

std::string recorded_line(const Form& form, const Results& results, bool with_values) {
  if (!with_values) return fmt::format("{}\t{}", form.name, digest(results));
  return fmt::format("{}\t= {:x}", form.name, fmt::join(results, " "));
}

Recording::Recording(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  for (std::string name, entry; std::getline(file, name, '\t') && std::getline(file, entry);) entries_[name] = entry;
}

std::string Recording::mismatch(const Form& form, const Results& results) const {
  const auto entry = entries_.find(form.name);
  if (entry == entries_.end()) return "  it is not in the recording\n";
  if (!entry->second.starts_with('=')) {
    return entry->second == digest(results) ? "" : "  the digests differ; check against a `dump` to see the operands\n";
  }
  std::istringstream values(entry->second.substr(1));
  std::string report;
  size_t wrong = 0;
  for (size_t at = 0; at < results.size(); ++at) {
    uint64_t expected = 0;
    if (!(values >> std::hex >> expected)) return "  the recording has too few values\n";
    const size_t output = at / form.settings.cases;
    const size_t index = at % form.settings.cases;
    if (results[at] == expected) continue;
    if (++wrong > kCasesShown) continue;
    report += fmt::format("  case {}, operands{}: output {} is {:x}, recorded {:x}\n", index, operands_of(form, index),
                          output, results[at], expected);
  }
  return wrong > kCasesShown ? report + fmt::format("  and {} more\n", wrong - kCasesShown) : report;
}

}  // namespace conformance
