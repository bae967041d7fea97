#include "runner/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "runner/files.h"
#include "runner/statements.h"
#include "sim/base/names.h"
#include "sim/ptx/syntax.h"
#include "sim/text/text.h"

namespace simtcheck::runner {
namespace {

struct Line {
  uint64_t entries = 0;
  std::vector<std::array<uint64_t, 2>> branches;  // Taken and not, in the order that a kernel has them.
};

using Files = std::map<std::string, std::map<uint32_t, Line>>;

struct Tally {
  size_t found = 0;
  size_t hit = 0;

  void add(uint64_t count) {
    ++found;
    hit += count != 0 ? 1 : 0;
  }
  std::string text(const char* what) const {
    return fmt::format("{} of {} {} ({:.1f}%)", hit, found, what, found == 0 ? 100.0 : 100.0 * hit / found);
  }
};

bool is_source(const sim::SourceLine& at) {
  return !at.file.empty() && at.line != 0 && !sim::ptx::is_toolkit_header(at.file);
}

// A line's instances in different kernels add up. Within one, it ran as often as its busiest block.
void add_kernel(Files& files, const std::map<uint32_t, sim::CoveredBlock>& blocks) {
  Files own;
  for (const auto& [index, block] : blocks) {
    for (const sim::SourceLine& at : block.lines) {
      if (!is_source(at)) continue;
      uint64_t& entries = own[at.file][at.line].entries;
      entries = std::max(entries, block.entries);
    }
    if (block.branch && is_source(*block.branch))
      own[block.branch->file][block.branch->line].branches.push_back({block.taken, block.not_taken});
  }
  for (const auto& [file, lines] : own) {
    for (const auto& [number, line] : lines) {
      Line& sum = files[file][number];
      sum.entries += line.entries;
      sum.branches.resize(std::max(sum.branches.size(), line.branches.size()));
      for (size_t i = 0; i < line.branches.size(); ++i) {
        sum.branches[i][0] += line.branches[i][0];
        sum.branches[i][1] += line.branches[i][1];
      }
    }
  }
}

std::string list(std::string_view title, const std::vector<std::string>& items) {
  constexpr size_t kMostListed = 20;
  std::string text = items.empty() ? "" : fmt::format("\n  {}:", title);
  for (size_t i = 0; i < std::min(items.size(), kMostListed); ++i) text += "\n    " + items[i];
  return items.size() > kMostListed ? text + fmt::format("\n    and {} more", items.size() - kMostListed) : text;
}

void count(const std::map<uint32_t, Line>& file, Tally& lines, Tally& branches) {
  for (const auto& [number, line] : file) {
    lines.add(line.entries);
    for (const auto& ways : line.branches) {
      branches.add(ways[0]);
      branches.add(ways[1]);
    }
  }
}

std::string branch_records(uint32_t number, const Line& line) {
  std::string text;
  for (size_t i = 0; i < line.branches.size(); ++i) {
    const auto& ways = line.branches[i];
    for (size_t way = 0; way < ways.size(); ++way)
      text += fmt::format("BRDA:{},{},{},{}\n", number, i, way, line.entries == 0 ? "-" : std::to_string(ways[way]));
  }
  return text;
}

}  // namespace

struct Coverage::Sum {
  Files files;
  std::vector<std::string> without_code;
  std::vector<std::string> never_launched;
};

Coverage::Sum Coverage::sum() const {
  Sum sum;
  for (const auto& [name, blocks] : kernels_) add_kernel(sum.files, blocks);
  std::map<std::string, std::set<uint32_t>> compiled;
  for (const auto& [name, function] : functions_) {
    if (function.is_kernel && !kernels_.contains(name)) continue;
    for (const sim::SourceLine& at : function.lines) compiled[at.file].insert(at.line);
  }
  for (const auto& [file, lines] : compiled) {
    if (!sum.files.contains(file) || file.ends_with(".py") || !std::filesystem::is_regular_file(file)) continue;
    for (const uint32_t line : statements_without_code(read_file(file), lines)) {
      sum.files[file].try_emplace(line);
      sum.without_code.push_back(sim::excerpt({file, line}));
    }
  }
  for (const auto& [name, function] : functions_) {
    if (!function.is_kernel || kernels_.contains(name)) continue;
    sum.never_launched.push_back(sim::kernel_name(name));
    for (const sim::SourceLine& at : function.lines)
      if (!compiled[at.file].contains(at.line)) sum.files[at.file].try_emplace(at.line);
  }
  return sum;
}

void Coverage::add(const sim::Outcome& outcome) {
  for (const sim::CompiledFunction& function : outcome.functions) functions_.try_emplace(function.name, function);
  for (const sim::CoveredBlock& block : outcome.coverage) {
    const auto [entry, added] = kernels_[block.kernel].try_emplace(block.index, block);
    if (added) continue;
    sim::CoveredBlock& sum = entry->second;
    sum.entries += block.entries;
    sum.taken += block.taken;
    sum.not_taken += block.not_taken;
    if (sum.lines.empty()) sum.lines = block.lines;
    if (!sum.branch) sum.branch = block.branch;
  }
}

std::string Coverage::lcov() const {
  std::string text;
  for (const auto& [name, file] : sum().files) {
    Tally lines;
    Tally branches;
    count(file, lines, branches);
    text += fmt::format("TN:\nSF:{}\n", name);
    for (const auto& [number, line] : file) text += branch_records(number, line);
    text += fmt::format("BRF:{}\nBRH:{}\n", branches.found, branches.hit);
    for (const auto& [number, line] : file) text += fmt::format("DA:{},{}\n", number, line.entries);
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", lines.found, lines.hit);
  }
  return text;
}

std::string Coverage::summary() const {
  Tally lines;
  Tally branches;
  const Sum all = sum();
  for (const auto& [name, file] : all.files) count(file, lines, branches);
  if (lines.found == 0) return "coverage: no kernel with line information ran; build with -lineinfo";
  return fmt::format("coverage: {} and {}", lines.text("lines"), branches.text("branches")) +
         list("the compiler left no code for these statements", all.without_code) +
         list("these kernels were never launched", all.never_launched);
}

}  // namespace simtcheck::runner
