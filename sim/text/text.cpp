#include "sim/text/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/crc.hpp>
#include <filesystem>
#include <fstream>
#include <map>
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

bool is_known(const SourceLine& source) {
  return !source.file.empty() || !source.function.empty() || source.ptx_line != 0;
}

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

// The calls that lead to the line, with each run of a library's frames as one.
std::string callers(const SourceLine& source, std::string_view indent) {
  constexpr size_t kMostShown = 8;
  std::string out;
  size_t folded = 0;
  size_t shown = 0;
  bool has_guessed = false;
  const auto own = std::ranges::find_if(source.stack, &StackFrame::is_own_line);
  for (auto frame = own; own != source.stack.end() && ++frame != source.stack.end();) {
    if (frame->in_library) {
      folded += frame->is_guess ? 0 : 1;
      continue;
    }
    if (shown++ == kMostShown) return out + fmt::format("{}and {} more calls\n", indent, source.stack.end() - frame);
    if (folded != 0) out += fmt::format("{}through {}\n", indent, counted(std::exchange(folded, 0), "library call"));
    const char* verb = frame->is_guess && std::exchange(has_guessed, true) ? "or from" : "called from";
    out += fmt::format("{}{} {}\n", indent, verb, excerpt({frame->file, frame->line, frame->function}));
  }
  return out;
}

std::string parties(const Finding& finding) {
  const std::set<std::string> kernels = kernels_of(finding);
  std::vector<Location> all = finding.locations;
  all.insert(all.begin() + (all.empty() ? 0 : 1), finding.related.begin(), finding.related.end());
  std::string out;
  for (const Location& location : all) {
    out += "  " + deed(finding, location);
    if (!location.kernel.empty() && kernels != std::set{location.kernel})
      out += " in kernel " + kernel_name(location.kernel);
    if (!location.value.empty()) out += ": it " + location.value;
    out += '\n';
    if (is_known(location.source))
      out += fmt::format("    {}\n{}", excerpt(location.source), callers(location.source, "    "));
  }
  return out;
}

// The memory concerned, and where each kernel was launched.
std::string context(const Finding& finding) {
  std::string memory = finding.memory;
  if (!finding.variable.empty()) memory = demangle(finding.variable) + (memory.empty() ? "" : ", ") + memory;
  if (!memory.empty() && is_known(finding.allocated_source))
    memory += ", allocated " + host_place(finding.allocated_source);
  std::string out = finding.test.empty() ? "" : fmt::format("  test: {}\n", printable(finding.test));
  if (!memory.empty()) out += fmt::format("  memory: {}\n{}", memory, callers(finding.allocated_source, "    "));
  for (const Location& location : finding.locations) {
    if (location.kernel.empty() || !is_known(location.host_source)) continue;
    const std::string line =
        fmt::format("  launch: {} {}\n", kernel_name(location.kernel), host_place(location.host_source));
    if (out.find(line) == std::string::npos) out += line + callers(location.host_source, "    ");
  }
  return out.empty() ? out : '\n' + out;
}

}  // namespace

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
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

std::string host_place(const SourceLine& source) { return (source.file.empty() ? "in " : "at ") + position(source); }

std::string display_path(const std::string& file) {
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::path(file).lexically_normal();
  const std::filesystem::path relative = whole.lexically_relative(std::filesystem::current_path(ignored));
  return relative.empty() || *relative.begin() == ".." ? whole : relative;
}

std::string position(const SourceLine& source) {
  if (!source.file.empty()) return fmt::format("{}:{}", display_path(source.file), source.line);
  if (source.ptx_line == 0) return kernel_name(source.function);
  return fmt::format("PTX line {}{}{}", source.ptx_line, source.function.empty() ? "" : " of ",
                     kernel_name(source.function));
}

std::string excerpt(const SourceLine& source) {
  if (!source.file.empty() && source.line == 0 && source.ptx_line != 0)
    return fmt::format("{}, merged by nvcc from several lines | {}", display_path(source.file),
                       printable(source.ptx_text));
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
    out += " in kernel " + kernel_name(*kernels.begin());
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

std::vector<const Finding*> first_of_each_cause(const std::vector<Finding>& findings) {
  std::set<std::string> causes;
  std::vector<const Finding*> firsts;
  for (const Finding& finding : findings)
    if (finding.cause.empty() || causes.insert(finding.cause).second) firsts.push_back(&finding);
  return firsts;
}

std::string same_causes(const std::vector<Finding>& findings) {
  std::string out;
  for (const Finding* first : first_of_each_cause(findings)) {
    std::set<std::string> kinds;
    std::map<std::string, std::set<uint32_t>> lines;
    size_t count = 0;
    for (const Finding& finding : findings) {
      if (&finding == first || finding.cause.empty() || finding.cause != first->cause) continue;
      ++count;
      kinds.emplace(name_of(finding.kind));
      for (const Location& at : finding.locations) {
        const SourceLine& source = at.source;
        if (!source.file.empty()) lines[display_path(source.file)].insert(source.line);
        if (source.file.empty() && source.ptx_line != 0) lines["PTX"].insert(source.ptx_line);
      }
    }
    if (count == 0) continue;
    std::string places;
    for (const auto& [file, numbers] : lines) places += fmt::format("\n{}:{}", file, fmt::join(numbers, ", "));
    out += fmt::format("\n{}: {} more with the same cause, {}", fmt::join(kinds, ", "), count, first->cause);
    out += places.empty() ? "\n" : paragraph(places.substr(1));
  }
  return out;
}

std::string to_text(const std::vector<Finding>& findings) {
  std::string out;
  for (const Finding* finding : first_of_each_cause(findings)) out += to_text(*finding) + '\n';
  const std::string rest = same_causes(findings);
  return rest.empty() ? out : out + rest.substr(1) + '\n';
}

std::string news_text(const Outcome& outcome) {
  return to_text(outcome.findings) + (outcome.refusal ? "simtcheck: " + to_text(*outcome.refusal) : "");
}

std::string watched_text(const Outcome& outcome) {
  std::string out = outcome.watched.empty() ? "watch: no access matched\n" : "watch: the accesses in order\n";
  size_t number = 0;
  for (const auto& [memory, at] : outcome.watched) {
    out += fmt::format("  {}. {} of {} by {}{}{}\n", ++number, at.action, memory, at.actor,
                       at.kernel.empty() ? "" : " in kernel " + kernel_name(at.kernel),
                       at.value.empty() ? "" : ": it " + at.value);
    if (is_known(at.source)) out += fmt::format("       {}\n", excerpt(at.source));
  }
  if (outcome.unlisted_accesses != 0)
    out += fmt::format("  and {} more; add +BYTE to watch one word\n", outcome.unlisted_accesses);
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

std::string fingerprint(const Finding& finding) {
  std::set<std::string> lines;
  for (const Location& location : finding.locations) {
    const SourceLine& at = location.source;
    std::string code = line_text(at);
    code.resize(std::min(code.size(), code.find(at.file.empty() ? " " : "//")));  // PTX's registers change with edits.
    std::erase(code, ' ');
    lines.insert(fmt::format("{} {} {} {}", std::filesystem::path(at.file).filename().string(), identifier(at.function),
                             identifier(location.kernel), code));
    if (finding.kind == Kind::hang) break;  // Who else waits depends on the schedule.
  }
  const std::string text =
      fmt::format("{}\n{}\n{}", name_of(finding.kind), identifier(finding.variable), fmt::join(lines, "\n"));
  boost::crc_optimal<64, 0x42F0E1EBA9EA3693> sum;
  sum.process_bytes(text.data(), text.size());
  return fmt::format("{:016x}", sum.checksum());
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
