#include "cli/mutate_report.h"

#include <fmt/format.h>

#include "runner/json_file.h"
#include "sim/text/text.h"

namespace simtcheck::cli {
namespace {

constexpr std::array kFateNames{"killed", "survived", "unreached", "refused", "untried"};

const char* name_of(Fate fate) { return kFateNames.at(static_cast<size_t>(fate)); }

std::string section(const MutationResult& result, Fate fate, std::string_view title) {
  std::string text;
  std::string last_position;
  for (const auto& [mutant, verdict] : result.trials) {
    if (verdict.fate != fate) continue;
    const std::string position = sim::position(mutant.source);
    if (position != last_position) text += fmt::format("  {}\n", sim::excerpt(mutant.source));
    last_position = position;
    text += fmt::format("      {}: {}{}{}\n", mutant.id.substr(mutant.id.rfind(':') + 1), mutant.change,
                        verdict.reason.empty() ? "" : ": ", verdict.reason);
  }
  return text.empty() ? "" : fmt::format("{}\n{}\n", title, text);
}

}  // namespace

size_t MutationResult::count(Fate fate) const {
  return std::ranges::count(trials, fate, [](const Trial& trial) { return trial.verdict.fate; });
}

double MutationResult::percent_killed() const {
  const size_t judged = count(Fate::killed) + count(Fate::survived) + count(Fate::unreached);
  return judged == 0 ? 0 : 100.0 * count(Fate::killed) / judged;
}

std::string to_text(const MutationResult& result) {
  std::string text = section(result, Fate::unreached, "No test reaches these:") +
                     section(result, Fate::refused, "The simulator could not run these:") +
                     section(result, Fate::survived, "These survived:");
  text += fmt::format("{} mutant{}", result.trials.size(), result.trials.size() == 1 ? "" : "s");
  if (result.available != result.trials.size()) text += fmt::format(", sampled from {}", result.available);
  text += fmt::format(": {} killed ({:.1f}%)", result.count(Fate::killed), result.percent_killed());
  for (const Fate fate : {Fate::survived, Fate::unreached, Fate::refused, Fate::untried}) {
    if (result.count(fate) != 0) text += fmt::format(", {} {}", result.count(fate), name_of(fate));
  }
  return text + '\n';
}

std::string to_json_text(const MutationResult& result) {
  using runner::Json;
  Json json{{"format", 1}, {"seed", result.seed}, {"available", result.available}};
  for (size_t i = 0; i < kFateNames.size(); ++i) json[kFateNames[i]] = result.count(static_cast<Fate>(i));
  for (const auto& [mutant, verdict] : result.trials) {
    json["mutants"].push_back({{"id", mutant.id},
                               {"change", mutant.change},
                               {"file", mutant.source.file},
                               {"line", mutant.source.line},
                               {"ptx_line", mutant.source.ptx_line},
                               {"ptx_text", mutant.source.ptx_text},
                               {"verdict", name_of(verdict.fate)},
                               {"reason", verdict.reason}});
  }
  return sim::json_dump(json, 2) + '\n';
}

}  // namespace simtcheck::cli
