// Counts how often each step runs, for coverage and for a profile.
#include <algorithm>
#include <utility>

#include "sim/check/checks.h"
#include "sim/exec/machine.h"

namespace simtcheck::sim {
namespace {

// Coverage goes by line, so the rest is kept only where there is no line.
SourceLine line_of(const StepInfo& info) {
  SourceLine source = info.source();
  return source.file.empty() ? source : SourceLine{.file = std::move(source.file), .line = source.line};
}

void count(const Step& step, LaneMask lanes, LaneMask active) {
  StepCounts& counts = step.info->counts;
  ++counts.runs;
  counts.lanes +=
      std::popcount(step.flow == Flow::branch || step.flow >= Flow::ret ? lanes : active);  // Either way is work.
  counts.taken += active != 0 ? 1 : 0;
  counts.not_taken += active != lanes ? 1 : 0;
}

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

class StepCounter {
 public:
  explicit StepCounter(const Options& options) : options_(options) {}

  void on(const KernelQueued& event) { clear_counts(*launched_.emplace_back(event.kernel.code.get())); }
  void on(const StepReached& event) const { count(event.step, event.lanes, event.active); }
  void on(const Summing& event) const {
    for (const KernelCode* code : launched_) {
      if (options_.coverage) add_coverage(*code, event.outcome.coverage);
      if (options_.profile) add_instruction_counts(*code, event.outcome.profile);
    }
  }

 private:
  const Options& options_;
  std::vector<const KernelCode*> launched_;
};

}  // namespace

void count_steps(Machine& machine) {
  if (!machine.options.coverage && !machine.options.profile) return;
  machine.follows_every_step = true;
  machine.observers.add<StepCounter>(machine.options);
}

}  // namespace simtcheck::sim
