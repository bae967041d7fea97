#include "cli/mutate_subject.h"

#include <fmt/format.h>

#include <filesystem>

namespace simtcheck::cli {
namespace {

constexpr uint64_t kSlowdown = 20;  // How many times the clean run's steps and seconds a mutant may take.
constexpr uint64_t kSpareSteps = 1'000'000;
constexpr double kSpareSeconds = 20;

std::string line_name(const sim::SourceLine& source) {
  if (source.file.empty()) return fmt::format("{}@{}", source.function, source.ptx_line);
  const bool is_normal = source.file.find("./") == std::string::npos && source.file.find("//") == std::string::npos;
  return fmt::format("{}:{}", is_normal ? source.file : std::filesystem::path(source.file).lexically_normal().string(),
                     source.line);
}

}  // namespace

sim::Options CleanRun::options_for(const sim::Mutant& mutant, sim::Options options) const {
  options.mutant = mutant.id;
  options.max_steps = std::min(options.max_steps, kSlowdown * instructions + kSpareSteps);
  return options;
}

double CleanRun::timeout_seconds() const { return kSlowdown * seconds + kSpareSeconds; }

std::vector<sim::Mutant> Subject::survey(size_t jobs) {
  run_clean(jobs);
  std::vector<sim::Mutant> mutants;
  mutants.reserve(mutants_.size());
  for (const auto& [id, mutant] : mutants_) mutants.push_back(mutant);
  return mutants;
}

Verdict Subject::test(const sim::Mutant& mutant) const {
  const auto runs = runs_by_line_.find(line_name(mutant.source));
  return runs == runs_by_line_.end() ? Verdict{Fate::unreached} : run_mutant(mutant, runs->second);
}

void Subject::record(const CleanRun& run, const sim::Outcome& outcome) {
  const std::lock_guard lock(mutex_);
  for (const sim::Mutant& mutant : outcome.mutants) mutants_.emplace(mutant.id, mutant);
  for (const sim::CoveredBlock& block : outcome.coverage) {
    if (block.entries == 0) continue;
    for (const sim::SourceLine& line : block.lines) runs_by_line_[line_name(line)].insert(run);
  }
}

}  // namespace simtcheck::cli
