#include "runner/proof_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/text/text.h"

namespace simtcheck::runner {
namespace {

std::string executions_text(const Proof& proof) {
  const std::string text = counted(proof.executions, "execution");
  return proof.abandoned == 0 ? text : fmt::format("{} ({} stopped early as needless)", text, proof.abandoned);
}

std::string branching_text(const Proof& proof) {
  uint64_t total = 0;
  for (const auto& [key, line] : proof.lines) total += line.alternatives;
  std::string text = total != 0 ? "  Most of the branching is at:\n" : "";
  for (const Proof::Line& line : busiest_lines(proof))
    text += fmt::format("  {:>4.0f}%  {}\n", 100.0 * line.alternatives / total, sim::excerpt(line.source));
  return text;
}

}  // namespace

std::vector<std::string> assumptions_of(const Proof& proof, const sim::Options& options) {
  std::vector<std::string> all = {
      "this input, which is no pipe or terminal, and host code that does the same for the same results",
      "PTX's memory model, but no load sees a store that has yet to run, a vector does not tear, and a fence works "
      "across a barrier",
      fmt::format("{}, on which every block and stream that has room gets to run",
                  counted(options.device.multiprocessors, "multiprocessor"))};
  if (proof.relies_on_launch_order)
    all.emplace_back("blocks that wait for room start in one order (--launch-order shuffled tries them all)");
  if (!options.checks) all.emplace_back("no use of unwritten memory and no misuse of barriers (--checks none)");
  if (!options.suppressions.empty()) all.emplace_back("the suppressed findings do no harm");
  return all;
}

std::vector<std::string> doubts_of(const Proof& proof) {
  std::vector<std::string> all;
  for (const sim::Refusal& doubt : proof.doubts) {
    const bool has_line = !doubt.source.file.empty() || doubt.source.ptx_line != 0;
    all.push_back(doubt.message + (has_line ? ", at " + sim::position(doubt.source) : ""));
  }
  return all;
}

std::vector<std::string> reasons_of(const Proof& proof) {
  std::vector<std::string> all = doubts_of(proof);
  if (!proof.is_complete) {
    all.push_back(fmt::format("the search was stopped with at least {} left",
                              counted(std::max<uint64_t>(proof.waiting, 1), "execution")));
  } else if (proof.shard.count > 1) {
    all.push_back(
        fmt::format("this is all of shard {}/{}, and `simtcheck merge` gives the verdict from every shard's "
                    "--json",
                    proof.shard.index, proof.shard.count));
  }
  return all;
}

std::vector<Proof::Line> busiest_lines(const Proof& proof) {
  constexpr size_t kMostLines = 5;
  std::vector<Proof::Line> lines;
  for (const auto& [key, line] : proof.lines) {
    if (line.alternatives != 0) lines.push_back(line);
  }
  std::ranges::sort(lines, {}, [](const Proof::Line& line) { return std::pair(~line.alternatives, line.source.line); });
  lines.resize(std::min(lines.size(), kMostLines));
  return lines;
}

std::string to_text(const Proof& proof, const sim::Options& options) {
  const Proof::Verdict verdict = proof.verdict();
  std::string text = fmt::format("simtcheck: {} {} {}\n", name_of(verdict),
                                 verdict == Proof::Verdict::proved ? "in" : "after", executions_text(proof));
  if (verdict == Proof::Verdict::proved) {
    text += "  It assumes:\n";
    for (const std::string& assumption : assumptions_of(proof, options)) text += "  - " + assumption + '\n';
  } else if (verdict == Proof::Verdict::undecided) {
    for (const std::string& reason : reasons_of(proof)) text += "  - " + reason + '\n';
    if (!proof.is_complete) text += branching_text(proof);
  }
  return text;
}

std::string progress_text(const Proof& proof, double seconds) {
  return fmt::format("{:.0f} s: {} ({:.0f} a second), and at least {} more", seconds,
                     counted(proof.executions, "execution"), proof.executions / seconds, proof.waiting);
}

}  // namespace simtcheck::runner
