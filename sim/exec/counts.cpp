#include "sim/exec/counts.h"

#include <algorithm>
#include <utility>

namespace simtcheck::sim {
namespace {

// Coverage goes by line, so the rest is kept only where there is no line.
SourceLine line_of(const StepInfo& info) {
  SourceLine source = info.source();
  return source.file.empty() ? source : SourceLine{.file = std::move(source.file), .line = source.line};
}

}  // namespace

void clear_counts(const KernelCode& code) {
  for (const auto& routine : code.routines()) {
    for (const StepInfo& info : routine->infos) info.counts = {};
  }
}

void add_coverage(const KernelCode& code, std::vector<CoveredBlock>& coverage) {
  const std::string kernel(code.entry().function->name);
  uint32_t index = 0;
  for (const auto& routine : code.routines()) {
    bool starts_block = true;
    for (const Step& step : routine->steps) {
      const StepInfo& info = *step.info;
      starts_block |= info.starts_block;
      if (!info.starts_statement) continue;
      if (std::exchange(starts_block, false))
        coverage.push_back({.kernel = kernel, .index = index++, .entries = info.counts.runs});
      CoveredBlock& block = coverage.back();
      SourceLine line = line_of(info);
      if (step.guarded && (step.flow == Flow::branch || step.flow == Flow::exit || step.flow == Flow::ret)) {
        block.branch = line;
        block.taken = info.counts.taken;
        block.not_taken = info.counts.not_taken;
        starts_block = true;
      }
      const auto same = [&](const SourceLine& known) { return known.line == line.line && known.file == line.file; };
      if (line.file.empty() || std::ranges::none_of(block.lines, same)) block.lines.push_back(std::move(line));
    }
  }
}

void add_instruction_counts(const KernelCode& code, std::vector<ProfiledLine>& profile) {
  const size_t first = profile.size();
  for (const auto& routine : code.routines()) {
    for (const StepInfo& info : routine->infos) {
      if (!info.starts_statement || info.counts.runs == 0) continue;
      SourceLine source = info.source();
      const bool same_line = profile.size() > first && !source.file.empty() &&
                             profile.back().source.line == source.line && profile.back().source.file == source.file;
      if (!same_line)
        profile.push_back({.kernel = std::string(code.entry().function->name), .source = std::move(source)});
      profile.back().counts.instructions += info.counts.runs;
      profile.back().counts.idle_lanes += kWarpSize * info.counts.runs - info.counts.lanes;
    }
  }
}

}  // namespace simtcheck::sim
