#include "sim/prove/decisions.h"

#include <set>

namespace simtcheck::sim::prove {

Decisions::Decisions(const Machine& machine) : machine_(machine) { force(machine.options.schedule.forced); }

void Decisions::force(const std::vector<Choice>& choices) {
  for (const Choice& choice : choices) forced_[key(choice)] = choice;
}

Decisions::Id Decisions::open(const Choice& at, const SourceLine& source, std::string_view kernel) {
  if (decisions_.empty() && is_searching()) {
    if (const auto choices = machine_.before_deciding()) force(*choices);
  }
  decisions_.push_back({at, &source, kernel});
  return decisions_.size() - 1;
}

const Choice* Decisions::wish(Id decision) const {
  const auto found = forced_.find(key(decisions_[decision].at));
  return found == forced_.end() ? nullptr : &found->second;
}

void Decisions::follow(Id decision, uint64_t time, std::string value) {
  const auto& [at, source, kernel] = decisions_[decision];
  const Choice choice = forced_.extract(key(at)).mapped();
  last_forced_ = decision;
  if (machine_.options.record) followed_.push_back({choice, time, std::string(kernel), *source, std::move(value)});
}

void Decisions::offer(Id decision, Choice::Type type, uint32_t age) {
  if (forced_.empty() && decision != last_forced_) add_alternative(decision, type, age);
}

void Decisions::offer_in_hindsight(Id decision, Choice::Type type) { add_alternative(decision, type, 0); }

void Decisions::add_alternative(Id decision, Choice::Type type, uint32_t age) {
  if (!is_searching()) return;
  const auto [entry, is_new] = alternatives_.try_emplace({decision, type, age});
  if (!is_new) return;
  entry->second = {decision, line_key(*decisions_[decision].source), decisions_[decision].at};
  entry->second.choice.type = type;
  entry->second.choice.age = age;
}

void Decisions::withdraw(Id first, Id last) {
  alternatives_.erase(alternatives_.lower_bound({first, {}, 0}), alternatives_.lower_bound({last + 1, {}, 0}));
}

void Decisions::abandon(Id last_kept) {
  alternatives_.erase(alternatives_.lower_bound({last_kept + 1, {}, 0}), alternatives_.end());
  abandoned_ = true;
  throw DeviceFault{Fault::hang};
}

void Decisions::summarise(Outcome& outcome) const {
  outcome.choices = followed_;
  outcome.unused_forced_choices = forced_.size();
  if (!is_searching()) return;
  SearchNotes& notes = outcome.search.emplace(SearchNotes{abandoned_, last_forced_.value_or(0)});
  std::set<uint32_t> lines;
  for (const auto& [place, alternative] : alternatives_) {
    notes.alternatives.push_back(alternative);
    if (lines.insert(alternative.line).second) notes.lines.push_back(*decisions_[alternative.decision].source);
  }
}

}  // namespace simtcheck::sim::prove
