#include "sim/text/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <utility>

#include "sim/base/names.h"

namespace simtcheck::sim {
namespace {

constexpr size_t kWrapColumn = 100;
constexpr size_t kLongestQuote = 160;

// Source text goes to a terminal: keep it short, and free of control codes.
std::string printable(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  boost::trim(text);
  if (text.size() <= kLongestQuote) return text;
  size_t cut = kLongestQuote;
  while (cut > 0 && (text[cut] & 0xC0) == 0x80) --cut;  // Not inside a UTF-8 character.
  return text.substr(0, cut) + "...";
}

std::string line_text(const SourceLine& source) {
  if (source.file.empty()) return printable(source.ptx_text);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(source.file, ignored)) return {};
  std::ifstream file(source.file);
  std::string text;
  for (uint32_t line = 0; line < source.line; ++line)
    if (!std::getline(file, text)) return {};
  return printable(text);
}

bool is_known(const SourceLine& source) {
  return !source.file.empty() || !source.function.empty() || source.ptx_line != 0;
}

// A library's kernel can have a page of template arguments, and Numba's have lines of ABI tags.
std::string brief_name(std::string_view mangled) {
  std::string name = short_name(mangled);
  for (size_t tag = 0; (tag = name.find("[abi:", tag)) != std::string::npos;)
    name.erase(tag, std::min(name.find(']', tag), name.size()) - tag + 1);
  const size_t arguments = name.find('<');
  return name.size() > kWrapColumn && arguments != std::string::npos ? name.substr(0, arguments) + "<...>" : name;
}

std::string host_place(const SourceLine& source) { return (source.file.empty() ? "in " : "at ") + position(source); }

std::set<std::string> kernels_of(const Finding& finding) {
  std::set<std::string> kernels;
  for (const Location& location : finding.locations)
    if (!location.kernel.empty()) kernels.insert(location.kernel);
  return kernels;
}

std::string paragraph(const std::string& text) {
  std::string out = "\n";
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::string row = " ";
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      if (row.size() > 1 && row.size() + word.size() >= kWrapColumn) out += std::exchange(row, " ") + '\n';
      row += ' ' + word;
    }
    out += row + '\n';
  }
  return out;
}

std::string parties(const Finding& finding) {
  const bool several_kernels = kernels_of(finding).size() > 1;
  std::string out;
  for (const Location& location : finding.locations) {
    out += "  " + deed(finding, location);
    if (several_kernels && !location.kernel.empty()) out += " in kernel " + brief_name(location.kernel);
    out += '\n';
    if (is_known(location.source)) out += fmt::format("    {}\n", excerpt(location.source));
  }
  return out;
}

// The memory concerned, and where each kernel was launched.
std::string context(const Finding& finding) {
  std::string memory = finding.memory;
  if (!finding.variable.empty()) memory = demangle(finding.variable) + (memory.empty() ? "" : ", ") + memory;
  if (!memory.empty() && is_known(finding.allocated_source))
    memory += ", allocated " + host_place(finding.allocated_source);
  std::string out = memory.empty() ? "" : fmt::format("  memory: {}\n", memory);
  for (const Location& location : finding.locations) {
    if (location.kernel.empty() || !is_known(location.host_source)) continue;
    const std::string line =
        fmt::format("  launch: {} {}\n", brief_name(location.kernel), host_place(location.host_source));
    if (out.find(line) == std::string::npos) out += line;
  }
  return out.empty() ? out : '\n' + out;
}

}  // namespace

std::string display_path(const std::string& file) {
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::path(file).lexically_normal();
  const std::filesystem::path relative = whole.lexically_relative(std::filesystem::current_path(ignored));
  return relative.empty() || *relative.begin() == ".." ? whole : relative;
}

std::string position(const SourceLine& source) {
  if (!source.file.empty()) return fmt::format("{}:{}", display_path(source.file), source.line);
  if (source.ptx_line == 0) return brief_name(source.function);
  return fmt::format("PTX line {}{}{}", source.ptx_line, source.function.empty() ? "" : " of ",
                     brief_name(source.function));
}

std::string excerpt(const SourceLine& source) {
  const std::string text = line_text(source);
  return text.empty() ? position(source) : position(source) + " | " + text;
}

std::string deed(const Finding& finding, const Location& location) {
  if (location.actor.empty()) return location.action;
  return finding.kind == Kind::hang ? location.actor + ' ' + location.action
                                    : location.action + " by " + location.actor;
}

std::string advice_text(const Finding& finding) {
  constexpr std::string_view kLabel = "missing: ";
  const bool is_phrase =
      std::islower(static_cast<unsigned char>(finding.advice[0])) && !finding.advice.starts_with(kLabel);
  return is_phrase ? std::string(kLabel) + finding.advice : finding.advice;
}

std::string headline(const Finding& finding) {
  std::string out = fmt::format("{}{}: {}", finding.note ? "note: " : "", name_of(finding.kind), finding.summary);
  if (const auto kernels = kernels_of(finding); kernels.size() == 1)
    out += " in kernel " + brief_name(*kernels.begin());
  return out;
}

std::string to_text(const Finding& finding) {
  std::string out = headline(finding) + "\n\n" + parties(finding) + context(finding);
  if (!finding.advice.empty()) out += paragraph(advice_text(finding));
  const auto lacks_line = [](const Location& at) { return !at.kernel.empty() && at.source.file.empty(); };
  if (std::ranges::any_of(finding.locations, lacks_line))
    out += paragraph("For source lines, build with nvcc -lineinfo (in CMake, add -lineinfo to CMAKE_CUDA_FLAGS).");
  return out;
}

std::string to_text(const Refusal& refusal) {
  std::string out = refusal.message + '\n';
  if (is_known(refusal.source)) out += fmt::format("    {}\n", excerpt(refusal.source));
  return out;
}

std::string identity(const Finding& finding) {
  std::set<std::string> lines;
  for (const Location& location : finding.locations) {
    const SourceLine& at = location.source;
    lines.insert(at.file.empty() ? fmt::format("{}+{}", at.function, at.ptx_line)
                                 : fmt::format("{}:{}", at.file, at.line));
  }
  return fmt::format("{} {}", name_of(finding.kind), fmt::join(lines, " "));
}

std::string shell_quote(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return (c < 0x80 && std::isalnum(c)) ||
           std::string_view("%+,-./:=@_").find(static_cast<char>(c)) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  return "'" + boost::replace_all_copy(std::string(word), "'", R"('\'')") + "'";
}

std::string shell_line(std::span<const std::string> words) {
  std::string out;
  for (const std::string& word : words) out += (out.empty() ? "" : " ") + shell_quote(word);
  return out;
}

}  // namespace simtcheck::sim
