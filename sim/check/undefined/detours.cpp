#include "sim/check/undefined/detours.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace simtcheck::sim {

const Detour* Detours::from(const Step& branch) {
  const auto [entry, is_new] = known_.try_emplace(&branch);
  if (is_new) entry->second = trace(branch);
  return entry->second ? &*entry->second : nullptr;
}

bool Detours::is_quiet(const Step& step) {
  const StepInfo& info = *step.info;
  if (info.action == Action::store) return std::get<MemoryForm>(info.form).space == ptx::Space::local;
  if (info.action == Action::load || info.action == Action::load_parameter || info.action == Action::read_special ||
      info.action == Action::is_in_space)
    return true;
  if (step.flow != Flow::call)
    return info.action == Action::none &&
           (step.flow <= Flow::guarded || step.flow == Flow::branch || step.flow == Flow::latch);
  const Routine* callee = std::get<CallForm>(info.form).callee;
  if (callee == nullptr) return false;
  if (quiet_routines_.try_emplace(callee, false).second) {  // So a recursive one is not quiet.
    const bool quiet =
        std::ranges::all_of(callee->steps, [&](const Step& own) { return own.flow == Flow::ret || is_quiet(own); });
    quiet_routines_[callee] = quiet;
  }
  return quiet_routines_[callee];
}

// Steps are in program order, so following the lowest of the open ones ends where they all meet.
std::optional<Detour> Detours::trace(const Step& branch) {
  constexpr size_t kLongest = 4096;
  std::set<const Step*> open{&branch + 1, branch.target()};
  std::set<const Step*> seen{&branch};
  std::map<Slot, Register> written;
  while (open.size() > 1) {
    const Step& step = **open.begin();
    open.erase(open.begin());
    seen.insert(&step);
    if (seen.size() > kLongest || !is_quiet(step)) return std::nullopt;
    for (const Register& output : std::span(step.info->operands).first(step.info->outputs)) {
      Register& known = written.try_emplace(output.slot, output).first->second;
      known.bytes = std::max(known.bytes, output.bytes);
    }
    const bool jumps = step.flow == Flow::branch || step.flow == Flow::latch;
    if (jumps && !seen.contains(step.target())) open.insert(step.target());
    if ((!jumps || step.guarded) && !seen.contains(&step + 1)) open.insert(&step + 1);
  }
  // What is left may be the top of a loop whose every way out has been followed already.
  if (open.empty() || *open.begin() < *seen.rbegin()) return std::nullopt;
  Detour detour{*open.begin()};
  for (const auto& [slot, output] : written) detour.written.push_back(output);
  return detour;
}

}  // namespace simtcheck::sim
