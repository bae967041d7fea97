#include "fuzz/campaign/campaign.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <cstring>
#include <thread>

#include "fuzz/campaign/case_store.h"
#include "fuzz/campaign/dispatcher.h"
#include "fuzz/campaign/replay.h"
#include "runner/interrupt.h"

namespace simtcheck::fuzz {
namespace {

// One bug often shows in several ways, and the first few are enough to mend it by.
constexpr size_t kMostShrunkGroups = 3;

class Campaign {
 public:
  explicit Campaign(const Plan& plan) : plan_(plan), worker_(plan.suite, &over_) {}

  Results run() {
    const std::vector<PropertyInfo> properties = matching(worker_.properties(), plan_.globs);
    results_.report = {plan_.suite.program, plan_.suite.on_gpu, plan_.seed, plan_.cases, plan_.shard};
    results_.report.options = report_options(plan_.options);
    results_.report.proves = plan_.proves;
    for (const PropertyInfo& property : properties) results_.report.properties.push_back({property.name});

    if (!plan_.out.empty()) on_workers(1, [&](Worker& worker) { try_saved_cases(worker); });
    Dispatcher dispatcher(plan_, properties, results_, over_);
    on_workers(plan_.jobs, [&](Worker& worker) { dispatcher.work(worker); });
    dispatcher.finish();
    if (over_.exchange(false) && error_.empty()) unfinished("stopped at the first failure");
    if (plan_.shrink_seconds > 0 && runner::interruption() == 0 && error_.empty()) shrink_failures();

    if (runner::interruption() != 0)
      unfinished(fmt::format("stopped by signal {} ({})", runner::interruption(), strsignal(runner::interruption())));
    if (!error_.empty()) unfinished(error_);
    note_unsaved();
    results_.report.doubt_if_unchecked();
    return std::move(results_);
  }

 private:
  void unfinished(const std::string& what) { results_.report.unfinished.push_back(what); }

  // An error in one job stops the others, and what they have found is still reported.
  void on_workers(size_t jobs, const std::function<void(Worker&)>& job) {
    const auto guarded = [&](Worker& worker) {
      try {
        job(worker);
      } catch (const runner::Interrupted&) {
        worker.stop();
      } catch (const std::exception& error) {
        const std::lock_guard lock(mutex_);
        if (error_.empty()) error_ = error.what();
        over_ = true;
      }
    };
    std::vector<std::jthread> threads;
    for (size_t i = 1; i < jobs; ++i) {
      threads.emplace_back([&] {
        Worker worker(plan_.suite, &over_);
        guarded(worker);
      });
    }
    guarded(worker_);
  }

  void try_saved_case(Worker& worker, PropertyReport& property, const std::filesystem::path& path, CaseFile file) {
    file.options.suppressions = plan_.options.suppressions;
    const Replay result = replay(worker, file, runner::Budget(10, 1));
    const Failure* failure = result.failure(file);
    const std::string misfit = result.misfit.empty() ? "" : fmt::format(" ({})", result.misfit);
    plan_.listener.say(
        fmt::format("saved case {} {}{}", path.string(), failure ? "still fails" : "passes now", misfit));
    if (!failure || property.group_of(*failure)) return;

    FailureGroup& group = property.groups.emplace_back();
    group.evidence = evidence_of(result.trial, result.verdict, *failure, plan_.suite.on_gpu);
    if (plan_.fail_fast) over_ = true;
    if (!failure->same_as(file.failure) || file.found_on_gpu != plan_.suite.on_gpu) {
      save(plan_, group);  // Beside the old file, which tells of something else.
      return;
    }
    group.path = path;
    group.is_older_file = true;
    group.evidence.file.shrunk = file.shrunk && result.runs == 1 && result.misfit.empty();
    if (!group.evidence.file.shrunk) return;
    group.evidence.story = result.story();
    save_attachments(plan_, group);
  }

  void try_saved_cases(Worker& worker) {
    std::vector<PropertyReport>& properties = results_.report.properties;
    for (const auto& [path, file] : saved_cases(plan_)) {
      const auto property = std::ranges::find(properties, file.property, &PropertyReport::name);
      try {
        if (property != properties.end()) try_saved_case(worker, *property, path, file);
      } catch (const BadInput& error) {
        plan_.listener.say(fmt::format("skipping {}: {}", path.string(), error.what()));
      }
    }
  }

  void shrink_group(Worker& worker, FailureGroup& group) {
    const auto locked = [&](const auto& action) {
      const std::lock_guard lock(mutex_);
      action();
    };
    const CaseFile& file = group.evidence.file;
    locked([&] { plan_.listener.say(fmt::format("shrinking {} ({})", file.property, file.failure.kind)); });
    try {
      shrink_case(worker, group.evidence, plan_.shrink_seconds);
    } catch (const BadInput& error) {
      locked(
          [&] { plan_.listener.say(fmt::format("{} draws differently each time: {}", file.property, error.what())); });
    } catch (const runner::Interrupted&) {
      locked([&] { save(plan_, group); });
      throw;
    }
    locked([&] { save(plan_, group); });
  }

  void shrink_failures() {
    std::vector<FailureGroup*> queue;
    for (PropertyReport& property : results_.report.properties) {
      for (size_t i = 0; i < std::min(property.groups.size(), kMostShrunkGroups); ++i) {
        if (!property.groups[i].evidence.file.shrunk) queue.push_back(&property.groups[i]);
      }
    }
    std::atomic<size_t> next = 0;
    on_workers(std::min<size_t>(plan_.jobs, queue.size()), [&](Worker& worker) {
      for (size_t i = next++; i < queue.size(); i = next++) shrink_group(worker, *queue[i]);
    });
  }

  void note_unsaved() {
    for (const PropertyReport& property : results_.report.properties) {
      for (const FailureGroup& group : property.groups) {
        if (!group.save_error.empty()) unfinished(group.save_error);
      }
    }
  }

  const Plan& plan_;
  std::atomic<bool> over_ = false;
  Worker worker_;
  Results results_;
  std::mutex mutex_;
  std::string error_;
};

}  // namespace

std::vector<PropertyInfo> matching(const std::vector<PropertyInfo>& properties, const std::vector<std::string>& globs) {
  // A family's name is enough: "reduce" is "reduce/*", unless a property has that very name.
  std::vector<std::string> patterns = globs;
  const auto matches = [](const std::string& pattern, const PropertyInfo& property) {
    return fnmatch(pattern.c_str(), property.name.c_str(), 0) == 0;
  };
  for (size_t i = 0; i < globs.size(); ++i) {
    const auto used = [&] {
      return std::ranges::any_of(properties,
                                 [&](const PropertyInfo& property) { return matches(patterns[i], property); });
    };
    if (!used()) patterns[i] += globs[i].ends_with('/') ? "*" : "/*";
    if (!used())
      throw std::invalid_argument(fmt::format("no property matches '{}'; `simtcheck list` names them", globs[i]));
  }
  std::vector<PropertyInfo> chosen = properties;
  std::erase_if(chosen, [&](const PropertyInfo& property) {
    return !patterns.empty() &&
           std::ranges::none_of(patterns, [&](const std::string& pattern) { return matches(pattern, property); });
  });
  return chosen;
}

Results run_campaign(const Plan& plan) { return Campaign(plan).run(); }

}  // namespace simtcheck::fuzz
