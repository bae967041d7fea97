#include "runner/schedule_shrink.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace simtcheck::runner {
namespace {

using sim::Choice;
using Choices = std::vector<Choice>;

Choices choices_of(const std::vector<sim::RecordedChoice>& steps) {
  Choices choices(steps.size());
  std::ranges::transform(steps, choices.begin(), &sim::RecordedChoice::choice);
  return choices;
}

bool is_switch(const Choice& choice) { return choice.type == Choice::Type::switch_to; }

// Delta debugging, with moves that know how switches depend on one another.
class Shrinker {
 public:
  Shrinker(sim::Options options, const Rerun& rerun, Budget& budget)
      : options_(std::move(options)), rerun_(rerun), budget_(budget) {
    if (!takes_choices(options_.schedule.policy)) options_.schedule.policy = sim::Policy::serial;
    options_.record = true;
  }

  // Adopts a list if it still fails, less the choices that did not apply.
  bool attempt(const Choices& choices) {
    if (!budget_.take()) return false;
    options_.schedule.forced = choices;
    std::optional<sim::Outcome> outcome = rerun_(options_);
    if (!outcome) return false;
    steps_ = std::move(outcome->choices);
    best_ = outcome->choices_complete && steps_.size() <= choices.size() ? choices_of(steps_) : choices;
    return true;
  }

  void shrink() {
    for (const auto type : {Choice::Type::split, Choice::Type::early_store, Choice::Type::stale_load,
                            Choice::Type::switch_to, Choice::Type::late_load})
      drop_if([&](const Choice& choice) { return choice.type == type; });
    for (size_t before = SIZE_MAX; best_.size() < before;) {
      before = best_.size();
      drop_tail();
      drop_chunks();
      drop_warps();
      if (best_.size() == before) keep_one();
      if (best_.size() == before) drop_pairs();
    }
  }

  ShrunkSchedule result(size_t recorded) const {
    return {{options_.schedule.seed, options_.schedule.policy, best_, options_.schedule.version}, steps_, recorded};
  }

 private:
  template <class Predicate>
  void drop_if(Predicate unwanted) {
    Choices rest = best_;
    if (std::erase_if(rest, unwanted) != 0) attempt(rest);
  }

  // What comes after the damage is done rarely matters, so bisect for that point.
  void drop_tail() {
    for (size_t too_few = 0; too_few + 1 < best_.size() && !budget_.spent();) {
      const size_t count = (too_few + best_.size()) / 2;
      if (!attempt({best_.begin(), best_.begin() + count})) too_few = count;
    }
  }

  // Without its switches, a chunk leaves the wrong warp running. So the second try sends the switch before it
  // straight to where the chunk ended up, and the third keeps one switch that does the same.
  bool drop_chunk(size_t begin, size_t end) {
    Choices rest = best_;
    rest.erase(rest.begin() + begin, rest.begin() + end);
    if (attempt(rest)) return true;

    const Choices chunk(best_.begin() + begin, best_.begin() + end);
    const auto last = std::find_if(chunk.rbegin(), chunk.rend(), is_switch);
    if (last == chunk.rend()) return false;
    Choices redirected = rest;
    const auto previous = std::find_if(redirected.rend() - begin, redirected.rend(), is_switch);
    if (previous != redirected.rend() && previous->to != last->to && previous->at != last->to) {
      previous->to = last->to;
      if (attempt(redirected)) return true;
    }
    Choice bridge = *std::ranges::find_if(chunk, is_switch);
    if (chunk.size() == 1 || bridge.at == last->to) return false;
    bridge.to = last->to;
    rest.insert(rest.begin() + begin, bridge);
    return attempt(rest);
  }

  void drop_chunks() {
    for (size_t size = best_.size() / 2; size > 0; size = std::min(size / 2, (best_.size() + 1) / 2)) {
      for (size_t begin = 0; begin < best_.size() && !budget_.spent();) {
        if (!drop_chunk(begin, std::min(begin + size, best_.size()))) begin += size;
      }
    }
  }

  // Lets one warp after another run undisturbed.
  void drop_warps() {
    std::set<std::tuple<uint32_t, uint64_t, uint32_t>> tried;
    for (const Choice& first : Choices(best_)) {
      const sim::WarpName warp = first.at;
      if (tried.emplace(warp.operation, warp.block, warp.warp).second)
        drop_if([&](const Choice& choice) { return choice.at == warp; });
    }
  }

  // Many faults need just one warp held back at one place, and the rest of the list only brought that about.
  void keep_one() {
    for (const Choice& choice : Choices(best_)) {
      if (best_.size() > 1) attempt({choice});
    }
  }

  void drop_pairs() {
    for (size_t first = 0; first < best_.size() && !budget_.spent(); ++first) {
      for (size_t second = first + 2; second < best_.size() && !budget_.spent(); ++second) {
        Choices rest = best_;
        rest.erase(rest.begin() + second);
        rest.erase(rest.begin() + first);
        if (attempt(rest)) return;
      }
    }
  }

  sim::Options options_;
  const Rerun& rerun_;
  Budget& budget_;
  Choices best_;
  std::vector<sim::RecordedChoice> steps_;
};

}  // namespace

std::optional<ShrunkSchedule> shrink_schedule(const sim::Options& failing, const Rerun& rerun, Budget& budget) {
  Shrinker shrinker(failing, rerun, budget);
  if (shrinker.attempt({})) return shrinker.result(0);

  const Choices& forced = failing.schedule.forced;
  if (failing.schedule.policy == sim::Policy::directed) {
    if (!shrinker.attempt(forced)) return std::nullopt;
    shrinker.shrink();
    return shrinker.result(forced.size());
  }
  sim::Options recording = failing;
  recording.record = true;
  const std::optional<sim::Outcome> outcome = budget.take() ? rerun(recording) : std::nullopt;
  if (!outcome || !shrinker.attempt(choices_of(outcome->choices))) return std::nullopt;
  shrinker.shrink();
  return shrinker.result(outcome->choices.size());
}

}  // namespace simtcheck::runner
