#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "fuzz/campaign/report.h"
#include "sim/text/text.h"

namespace simtcheck::fuzz {
namespace {

// Rare is not the same as never.
std::string percent(uint64_t part, uint64_t whole) {
  if (part != 0 && part * 100 < whole) return "<1%";
  return fmt::format("{:.0f}%", whole == 0 ? 0.0 : 100.0 * part / whole);
}

std::string spread_text(const PropertyReport& property) {
  std::string text;
  for (const auto& [name, counts] : property.sizes) {
    uint64_t total = 0;
    for (const uint64_t count : counts) total += count;
    std::vector<std::string> parts;
    for (size_t i = 0; i < counts.size(); ++i) {
      if (counts.at(i) != 0)
        parts.push_back(fmt::format("{}: {}", kSizeBuckets.at(i).name, percent(counts.at(i), total)));
    }
    text += fmt::format("    {} = {}\n", name, fmt::join(parts, ", "));
  }
  constexpr size_t kWidth = 110;
  std::string line;
  for (const auto& [name, count] : property.classes) {
    const std::string part = fmt::format("{}: {}", name, percent(count, property.cases));
    if (!line.empty() && line.size() + part.size() > kWidth) text += std::exchange(line, "") + ",\n";
    line += (line.empty() ? "    " : ", ") + part;
  }
  return line.empty() ? text : text + line + '\n';
}

std::string remark(const Report& report, const PropertyReport& property) {
  std::string text;
  if (report.ran_nothing(property)) text += "  FAILED: it ran no case";
  if (!property.groups.empty()) text += "  FAILED";
  if (property.tried_all()) text += "  (all its inputs)";
  if (property.dropped != 0) text += fmt::format("  ({} dropped)", property.dropped);
  if (!property.unfinished.empty()) text += fmt::format("  (unfinished: {})", property.unfinished);
  return text;
}

std::string table_text(const Report& report) {
  size_t width = std::string_view("property").size();
  for (const PropertyReport& property : report.properties) width = std::max(width, property.name.size());
  const auto row = [&](const auto& name, const auto& cases, const auto& failures, const auto& rate) {
    return fmt::format("{:<{}}  {:>9}  {:>8}  {:>8}", name, width, cases, failures, rate);
  };
  const auto proofs = [&](const auto& proved, const auto& executions) {
    return report.proves ? fmt::format("  {:>8}  {:>10}", proved, executions) : "";
  };
  std::string text = row("property", "cases", "failures", "cases/s") + proofs("proved", "executions") + '\n';
  for (const PropertyReport& property : report.properties) {
    const double rate = property.seconds > 0 ? property.cases / property.seconds : 0;
    const std::string rate_text = rate == 0 ? "-" : fmt::format("{:.{}f}", rate, rate < 10 ? 1 : 0);
    text += row(property.name, property.cases, property.failures(), rate_text) +
            proofs(property.proved, property.executions) + remark(report, property) + '\n';
    for (const std::string& doubt : property.doubts) text += fmt::format("    undecided: {}\n", doubt);
    text += spread_text(property);
  }
  return text;
}

// All that makes a pass mean less.
std::string caveats_text(const Report& report) {
  const Scrutiny& seen = report.scrutiny;
  if (report.on_gpu) return {};
  std::string text;
  if (report.has_option("checks")) text += "unchecked: every kernel, by --checks none\n";
  if (report.has_option("kernels"))
    text += fmt::format("unchecked: {} of {} launches, by --kernels\n", seen.launches - seen.checked_launches,
                        seen.launches);
  for (const auto& [rule, count] : seen.suppressions)
    text += fmt::format("suppressed: {} by the rule {}\n", count, rule);
  if (seen.library_suppressions != 0)
    text += fmt::format("suppressed: {} in CUDA's libraries\n", seen.library_suppressions);
  if (seen.notes != 0) text += fmt::format("notes: {} (--strict shows and counts them)\n", seen.notes);
  return text;
}

std::string closing_text(const Report& report) {
  uint64_t cases = 0;
  size_t failed = 0;
  for (const PropertyReport& property : report.properties) {
    cases += property.cases;
    failed += !property.groups.empty() || report.ran_nothing(property) ? 1 : 0;
  }
  std::string text;
  for (const std::string& undone : report.unfinished) text += fmt::format("unfinished: {}\n", undone);
  const char* verdict = failed != 0                  ? "FAILED"
                        : !report.unfinished.empty() ? "INCOMPLETE"
                        : !report.proves             ? "passed"
                        : report.unproved() == 0     ? "proved"
                                                     : "UNDECIDED";
  const size_t count = report.properties.size();
  return text + fmt::format("{}: {}{} {}, {} case{} on {}, seed {}\n", verdict,
                            failed != 0 ? fmt::format("{} of ", failed) : "", count,
                            count == 1 ? "property" : "properties", cases, cases == 1 ? "" : "s",
                            report.on_gpu ? "the GPU" : "the simulator", report.seed);
}

}  // namespace

std::string failure_text(const Report& report, const FailureGroup& group) {
  const CaseFile& file = group.evidence.file;
  const std::string origin = group.first_index ? fmt::format("{} case{}, the first at index {}", group.count,
                                                             group.count == 1 ? "" : "s", *group.first_index)
                                               : "a saved case";
  std::string text =
      fmt::format("FAILED {} ({}; {})\n\n{}\n{}{}", file.property, origin, file.shrunk ? "shrunk" : "not shrunk",
                  file.failure.message, input_text(file.input), group.evidence.story);
  for (const std::string& path : group.attached) text += fmt::format("attached: {}\n", path);
  if (group.path.empty()) return text;
  std::vector<std::string> command{"simtcheck", "replay"};
  if (!report.suite.empty()) command.insert(command.end(), {"--suite", report.suite});
  if (report.on_gpu) command.insert(command.end(), {"--backend", "gpu"});
  command.push_back(group.path);
  return text + fmt::format("\nreplay: {}\n", sim::shell_line(command));
}

std::string report_text(const Report& report) {
  std::string text;
  for (const PropertyReport& property : report.properties) {
    for (const FailureGroup& group : property.groups) text += failure_text(report, group) + '\n';
  }
  return text + table_text(report) + '\n' + caveats_text(report) + closing_text(report);
}

}  // namespace simtcheck::fuzz
