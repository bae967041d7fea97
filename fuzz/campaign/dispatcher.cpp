#include "fuzz/campaign/dispatcher.h"

#include <fmt/format.h>

#include <boost/random/seed_seq.hpp>

#include "fuzz/campaign/case_store.h"
#include "fuzz/campaign/prove_case.h"
#include "runner/interrupt.h"
#include "runner/proof_text.h"
#include "sim/text/text.h"

namespace simtcheck::fuzz {
namespace {

// A failure that takes this long, or its worker with it, is not worth seeing hundreds of times.
constexpr double kCostlySeconds = 2;
constexpr unsigned kMostCostlyFailures = 3;
constexpr size_t kMostGroups = 20;

uint64_t divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

}  // namespace

Trial fresh_trial(uint64_t seed, const std::string& property, uint64_t index, const sim::Options& options) {
  std::vector<uint32_t> words(property.begin(), property.end());
  for (const uint64_t number : {seed, index}) words.insert(words.end(), {uint32_t(number), uint32_t(number >> 32)});
  std::array<uint32_t, 4> mixed{};
  boost::random::seed_seq(words.begin(), words.end()).generate(mixed.begin(), mixed.end());
  Trial trial{.property = property, .seed = uint64_t{mixed[0]} << 32 | mixed[1], .index = index, .options = options};
  trial.options.schedule.seed = mixed[2];
  return trial;
}

Dispatcher::Dispatcher(const Plan& plan, const std::vector<PropertyInfo>& properties, Results& results,
                       std::atomic<bool>& over)
    : plan_(plan), results_(results), over_(over) {
  for (size_t i = 0; i < properties.size(); ++i) {
    const uint64_t total = plan.cases ? divide_up(*plan.cases, plan.suite.on_gpu ? 1 : properties[i].cost) : UINT64_MAX;
    // Properties start at different shards, so that the costly ones' few cases spread out.
    const uint64_t first = (plan.shard.index + i) % plan.shard.count;
    lanes_.push_back(
        {&results.report.properties[i], first, total > first ? divide_up(total - first, plan.shard.count) : 0});
    lanes_.back().is_exhaustive = properties[i].exhaustive;
  }
}

bool Dispatcher::has_new_case(const Lane& lane) const {
  const bool has_tried_all = lane.is_exhaustive && lane.started != 0 && next_index(lane) >= lane.report->indices;
  return lane.started != lane.planned && !has_tried_all;
}

bool Dispatcher::wants_more(const Lane& lane) const {
  if (lane.closed || (!has_new_case(lane) && lane.unproved.empty())) return false;
  // However short the time, every property gets a case.
  return !plan_.seconds || time_.seconds() < *plan_.seconds || lane.started == 0;
}

Dispatcher::Lane* Dispatcher::claim(std::unique_lock<std::mutex>& lock, Lane* previous) {
  // Staying with a property for a while keeps its kernels in the caches.
  constexpr double kSliceSeconds = 0.05;
  const auto claim_order = [&](const Lane& lane) {
    return lane.report->seconds + kSliceSeconds * lane.running - (&lane == previous ? kSliceSeconds : 0);
  };
  while (!over_ && runner::interruption() == 0) {
    Lane* best = nullptr;
    bool waiting = false;
    for (Lane& lane : lanes_) {
      waiting |= lane.running != 0 && (lane.is_exhaustive || plan_.proves);  // That case may bring more work.
      if ((best && claim_order(lane) >= claim_order(*best)) || !wants_more(lane)) continue;
      if (plan_.vary && !lane.is_exhaustive && !lane.guide.ready_for(lane.started)) {
        waiting = true;
      } else {
        best = &lane;
      }
    }
    if (best || !waiting) return best;
    changed_.wait_for(lock, runner::kTick);
  }
  return nullptr;
}

void Dispatcher::work(Worker& worker) {
  worker.properties();  // Its start is no property's time.
  std::unique_lock lock(mutex_);
  for (Lane* lane = nullptr; (lane = claim(lock, lane)) != nullptr;) {
    // Cases are drawn a batch at a time, so that the small ones can be proved first.
    constexpr size_t kBatch = 100;
    lane->is_proving =
        !lane->unproved.empty() && (lane->is_proving || lane->unproved.size() >= kBatch || !has_new_case(*lane));
    ++lane->running;
    lane->is_proving ? prove_smallest(lock, worker, *lane) : run_case(lock, worker, *lane);
    --lane->running;
    changed_.notify_all();
    show_progress();
  }
}

void Dispatcher::run_case(std::unique_lock<std::mutex>& lock, Worker& worker, Lane& lane) {
  PropertyReport& report = *lane.report;
  Trial trial = fresh_trial(plan_.seed, report.name, next_index(lane), plan_.options);
  const uint64_t position = lane.started++;
  const bool varies = plan_.vary && !lane.is_exhaustive;
  if (varies) lane.guide.steer(trial);
  if (lane.is_exhaustive) trial.mode = Mode::enumerate;
  lock.unlock();
  const runner::Stopwatch case_time;
  const size_t killed = worker.killed();
  const Verdict verdict = worker.run(trial);
  const double seconds = case_time.seconds();
  lock.lock();

  report.seconds += seconds;
  report.indices = std::max(report.indices, verdict.inputs);
  if (worker.killed() != killed)
    plan_.listener.say(fmt::format("a worker was killed; case {} of {} ran again", trial.index, trial.property));
  if (verdict.is_repeat && verdict.failures.empty()) return;
  count(report, verdict);
  if (!verdict.failures.empty()) {
    record_failure(lane, trial, verdict, seconds > kCostlySeconds || (plan_.suite.on_gpu && !worker.alive()));
  } else if (plan_.proves && !verdict.dropped) {
    lane.unproved.try_emplace({verdict.outcome.instructions, trial.index}, trial);
  }
  if (varies) lane.guide.record(position, verdict);
}

void Dispatcher::prove_smallest(std::unique_lock<std::mutex>& lock, Worker& worker, Lane& lane) {
  const Trial trial = lane.unproved.extract(lane.unproved.begin()).mapped();
  const double seconds = std::min(plan_.proof_seconds, plan_.seconds.value_or(INFINITY) - time_.seconds());
  lock.unlock();
  const runner::Stopwatch proof_time;
  const CaseProof result = prove_case(worker, trial, seconds);
  lock.lock();

  PropertyReport& report = *lane.report;
  const runner::Proof& proof = result.proof;
  report.seconds += proof_time.seconds();
  report.executions += proof.executions;
  if (proof.failure) return record_failure(lane, result.trial, result.verdict, proof_time.seconds() > kCostlySeconds);
  report.proved += proof.verdict() == runner::Proof::Verdict::proved ? 1 : 0;
  std::ranges::copy(runner::doubts_of(proof), std::inserter(report.doubts, report.doubts.end()));
  if (const auto lines = runner::busiest_lines(proof); !proof.is_complete && !lines.empty())
    report.doubts.insert("out of time, with most of the branching at " + sim::position(lines.front().source));
}

void Dispatcher::count(PropertyReport& report, const Verdict& verdict) {
  const sim::Outcome& outcome = verdict.outcome;
  Scrutiny seen{outcome.launches, outcome.checked_launches, outcome.notes.size(), outcome.library_suppressed};
  for (size_t i = 0; i < outcome.suppressed.size(); ++i)
    seen.suppressions[plan_.options.suppressions.at(i)] += outcome.suppressed[i];
  results_.report.scrutiny.add(seen);
  results_.coverage.add(outcome);
  for (const sim::Mutant& mutant : outcome.mutants) results_.mutants.try_emplace(mutant.id, mutant);
  if (verdict.dropped && verdict.failures.empty()) {
    ++report.dropped;
    return;
  }
  ++report.cases;
  for (const auto& [name, holds] : verdict.classes) report.classes[name] += holds ? 1 : 0;
  for (const auto& [name, size] : verdict.sizes)
    ++report.sizes[name].at(std::ranges::lower_bound(kSizeBuckets, size, {}, &SizeBucket::most) - kSizeBuckets.begin());
}

void Dispatcher::record_failure(Lane& lane, const Trial& trial, const Verdict& verdict, bool costly) {
  PropertyReport& report = *lane.report;
  const Failure& failure = verdict.failures.front();
  FailureGroup* group = report.group_of(failure);
  if (!group) {
    plan_.listener.say(fmt::format("{} fails at case {}: {}", report.name, trial.index, failure.headline()));
    group = &report.groups.emplace_back();
  }
  ++group->count;
  if (trial.index < group->first_index.value_or(UINT64_MAX)) {
    group->first_index = trial.index;
    // Saved at once, so that nothing which ends the campaign can lose it. A case that was shrunk before stays.
    if (!group->evidence.file.shrunk) {
      group->evidence = evidence_of(trial, verdict, failure, plan_.suite.on_gpu);
      save(plan_, *group);
    }
  }

  if (plan_.fail_fast) over_ = true;
  if (!plan_.cases) lane.closed = true;  // The time is better spent on the others.
  if (plan_.cases && costly && ++lane.costly_failures == kMostCostlyFailures) {
    lane.closed = true;
    report.unfinished = fmt::format("stopped after {} slow failures", kMostCostlyFailures);
  } else if (report.groups.size() == kMostGroups) {
    lane.closed = true;
    report.unfinished = fmt::format("stopped after {} distinct failures", kMostGroups);
  }
}

void Dispatcher::show_progress() {
  constexpr double kEverySeconds = 0.25;
  const double now = time_.seconds();
  if (now < progress_shown_ + kEverySeconds) return;
  progress_shown_ = now;
  uint64_t cases = 0;
  uint64_t failures = 0;
  for (const Lane& lane : lanes_) {
    cases += lane.report->cases;
    failures += lane.report->failures();
  }
  plan_.listener.progress(
      fmt::format("{:.0f} s: {} cases ({:.0f} a second), {} failures", now, cases, cases / now, failures));
}

void Dispatcher::finish() {
  size_t short_of_plan = 0;
  for (const Lane& lane : lanes_) {
    PropertyReport& report = *lane.report;
    report.sort_groups();
    results_.kept += lane.guide.kept();
    const uint64_t done = report.cases + report.dropped;
    // A case that was cut off counts as started.
    const bool was_stopped = over_ || runner::interruption() != 0 || !report.groups.empty();
    if (lane.is_exhaustive) report.next_index = was_stopped ? 0 : next_index(lane);
    const bool ran_all = lane.is_exhaustive && lane.running == 0 && !has_new_case(lane);
    const bool cut_short = !ran_all && (plan_.cases ? done < lane.planned : done == 0);
    const bool drops_all = report.cases == 0 && report.dropped != 0 && !over_ && runner::interruption() == 0;
    if (!cut_short || drops_all || !report.unfinished.empty()) continue;
    report.unfinished = plan_.cases ? fmt::format("{} of {} cases ran", done, lane.planned) : "it had not started";
    ++short_of_plan;
  }
  if (short_of_plan != 0 && !over_ && runner::interruption() == 0)
    plan_.listener.say(fmt::format("the time ran out before {} properties had all their cases", short_of_plan));
}

}  // namespace simtcheck::fuzz
