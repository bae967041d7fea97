#include "runner/coverage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/ptx/syntax.h"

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

template <class Kernels>
Files by_file(const Kernels& kernels) {
  Files files;
  for (const auto& [name, blocks] : kernels) add_kernel(files, blocks);
  return files;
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
      text +=
          fmt::format("BRDA:{},{},{},{}\n", number, i, way, ways[0] + ways[1] == 0 ? "-" : std::to_string(ways[way]));
  }
  return text;
}

}  // namespace

void Coverage::add(const std::vector<sim::CoveredBlock>& blocks) {
  for (const sim::CoveredBlock& block : blocks) {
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
  for (const auto& [name, file] : by_file(kernels_)) {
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
  for (const auto& [name, file] : by_file(kernels_)) count(file, lines, branches);
  if (lines.found == 0) return "coverage: no kernel with line information ran; build with -lineinfo";
  return fmt::format("coverage: {} and {} in the kernels that ran", lines.text("lines"), branches.text("branches"));
}

}  // namespace simtcheck::runner
