#include "runner/story.h"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "runner/json_file.h"
#include "sim/base/names.h"
#include "sim/text/text.h"

namespace simtcheck::runner {
namespace {

using sim::Choice;

// See sim::WarpName.
constexpr uint32_t kStartOfBlock = 32;
constexpr uint32_t kStartOfRun = 33;

std::string warp_text(const sim::WarpName& name) {
  if (name.warp == kStartOfRun) return "the run";
  if (name.warp == kStartOfBlock) return fmt::format("block {}", name.block);
  return fmt::format("block {} warp {}", name.block, name.warp);
}

std::string switch_text(const Choice& choice) {
  const bool starts = choice.to.warp == kStartOfBlock;
  std::string next = fmt::format("{} {}", warp_text(choice.to), starts ? "starts" : "runs");
  if (choice.to.operation != choice.at.operation || choice.at.warp == kStartOfRun) {
    next = starts && choice.to.block == 0 ? fmt::format("stream operation {} starts", choice.to.operation)
                                          : fmt::format("{} in stream operation {}", next, choice.to.operation);
  }
  if (choice.at.warp == kStartOfRun) return "first, " + next;
  if (choice.at.warp == kStartOfBlock)
    return fmt::format("once {} of stream operation {} has started, {}", warp_text(choice.at), choice.at.operation,
                       next);
  return fmt::format("{} pauses, and {}", warp_text(choice.at), next);
}

std::string step_text(const Choice& choice) {
  std::string who = warp_text(choice.at);
  if (choice.type != Choice::Type::split && choice.lanes != 0)
    who = fmt::format("block {} thread {}", choice.at.block, 32 * choice.at.warp + std::countr_zero(choice.lanes));
  switch (choice.type) {
    case Choice::Type::switch_to:
      return switch_text(choice);
    case Choice::Type::stale_load:
      return fmt::format("{} loads a stale value, {} store{} old", who, choice.age, choice.age == 1 ? "" : "s");
    case Choice::Type::early_store:
      return fmt::format("a store or atomic of {} lands before one that ran earlier", who);
    case Choice::Type::split:
      return fmt::format("{} splits, and lanes {:#010x} go first", who, choice.lanes);
    case Choice::Type::late_load:
      return fmt::format("{} lets another thread's store or atomic go first", who);
    case Choice::Type::ordered_updates:
      return "threads take turns at this atomic, since something else is not ordered with it";
    case Choice::Type::block_order:
      return fmt::format("stream operation {} starts a block out of turn", choice.at.operation);
  }
  return who;
}

class Trace {
 public:
  void add(const sim::RecordedChoice& step) {
    const Json details{{"source", sim::excerpt(step.source)}, {"kernel", sim::kernel_name(step.kernel)}};
    instant(step_text(step.choice), track(step.choice.at), step.time, details);
    if (step.choice.type != Choice::Type::switch_to) return;
    // Only the forced switches are known, so a slice begins at one and lasts until the next.
    if (running_ == 0) running_ = track(step.choice.at);
    end_slice(step.time);
    running_ = track(step.choice.to);
  }

  std::string finish(const sim::Outcome& outcome) {
    const uint64_t end = std::max(outcome.instructions, since_ + 1);
    if (running_ != 0) end_slice(end);
    for (const sim::Finding& finding : outcome.findings)
      instant(sim::headline(finding), track("findings"), end, {{"report", sim::to_text(finding)}});
    instant("the run ends", track("findings"), end, Json::object());
    return sim::json_dump(Json{{"traceEvents", events_}}, 1) + '\n';
  }

 private:
  size_t track(const sim::WarpName& name) {
    return track(fmt::format("operation {} {}", name.operation, warp_text(name)));
  }

  size_t track(const std::string& name) {
    const auto [entry, added] = tracks_.emplace(name, tracks_.size() + 1);
    if (added) event("thread_name", "M", entry->second, 0)["args"] = {{"name", name}};
    return entry->second;
  }

  Json& event(const std::string& name, const char* phase, size_t track, uint64_t time) {
    events_.push_back({{"name", name}, {"ph", phase}, {"pid", 1}, {"tid", track}, {"ts", time}});
    return events_.back();
  }

  void instant(const std::string& name, size_t track, uint64_t time, const Json& details) {
    event(name, "i", track, time).update({{"s", "t"}, {"args", details}});
  }

  void end_slice(uint64_t time) {
    event("runs first", "X", running_, since_)["dur"] = time - since_;
    since_ = time;
  }

  Json events_ = Json::array();
  std::map<std::string, size_t> tracks_;
  size_t running_ = 0;
  uint64_t since_ = 0;
};

}  // namespace

std::string tell_steps(const std::vector<sim::RecordedChoice>& steps, sim::Policy policy) {
  const bool take_turns = policy == sim::Policy::directed;
  if (steps.empty()) {
    return fmt::format("schedule: no forced choice is needed; it fails when {}\n",
                       take_turns ? "threads simply take turns at each atomic" : "warps simply run in order");
  }
  constexpr size_t kMostTold = 20;
  std::string text =
      fmt::format("schedule: {}, but for {}\n", take_turns ? "threads take turns at each atomic" : "warps run in order",
                  sim::counted(steps.size(), "forced choice"));
  for (size_t i = 0; i < std::min(steps.size(), kMostTold); ++i) {
    const sim::RecordedChoice& step = steps[i];
    text += fmt::format("  {}. {}", i + 1, step_text(step.choice));
    if (!step.value.empty()) text += ": " + step.value;
    if (!step.kernel.empty())
      text += fmt::format(" (kernel {})\n       {}", sim::kernel_name(step.kernel), sim::excerpt(step.source));
    text += '\n';
  }
  if (steps.size() > kMostTold) text += fmt::format("  and {} more\n", steps.size() - kMostTold);
  return text;
}

std::string perfetto_trace(const sim::Outcome& outcome) {
  Trace trace;
  for (const sim::RecordedChoice& step : outcome.choices) trace.add(step);
  return trace.finish(outcome);
}

}  // namespace simtcheck::runner
