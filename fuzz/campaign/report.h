// What a campaign found. Counts add up, so the reports of shards merge into the report of the whole.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/campaign/shrink_case.h"
#include "runner/proof.h"

namespace simtcheck::fuzz {

using runner::Shard;

// The cases of one property that fail in the same way.
struct FailureGroup {
  Evidence evidence;
  uint64_t count = 0;                   // 0 if only a saved case showed it.
  std::optional<uint64_t> first_index;  // Of those.
  std::filesystem::path path;           // Of its case file. Empty if it was not saved.
  std::vector<std::string> attached;    // The files beside that.
  std::string save_error;
  bool is_older_file = false;  // The case file was there before the campaign, and is never changed.
};

struct SizeBucket {
  const char* name;
  uint64_t most;
};
constexpr std::array<SizeBucket, 7> kSizeBuckets{
    {{"0", 0}, {"1", 1}, {"2-32", 32}, {"33-256", 256}, {"257-4K", 4096}, {"4K-64K", 65536}, {">64K", UINT64_MAX}}};

struct PropertyReport {
  std::string name;
  uint64_t cases = 0;
  uint64_t dropped = 0;
  double seconds = 0;  // Not in the JSON, which is the same on every run.
  std::map<std::string, std::array<uint64_t, kSizeBuckets.size()>> sizes;
  std::map<std::string, uint64_t> classes;
  std::vector<FailureGroup> groups;  // By their first case.
  std::string unfinished;            // Why it ran fewer cases than planned.
  uint64_t proved = 0;
  uint64_t executions = 0;
  std::set<std::string> doubts;  // Why some were not proved.
  // Of an exhaustive property: how many indices its inputs take, and the first that has not run.
  uint64_t indices = 0;
  uint64_t next_index = UINT64_MAX;

  bool tried_all() const { return indices != 0 && next_index >= indices; }

  uint64_t failures() const;
  FailureGroup* group_of(const Failure& failure);
  void sort_groups();
};

// How much the checks saw and said, beside the failures.
struct Scrutiny {
  uint64_t launches = 0;
  uint64_t checked_launches = 0;
  uint64_t notes = 0;
  uint64_t library_suppressions = 0;
  std::map<std::string, uint64_t> suppressions;  // What each rule hid.

  void add(const Scrutiny& more);
};

struct Report {
  std::string suite;  // Empty for the built-in one.
  bool on_gpu = false;
  uint64_t seed = 0;
  std::optional<uint64_t> planned_cases;
  Shard shard;
  std::vector<PropertyReport> properties;
  std::vector<std::string> unfinished;  // What the campaign as a whole left undone.
  // Reports of release 0.1.0 have none of these three.
  std::string build;    // Tells one suite program from another.
  std::string options;  // JSON. See `report_options`.
  Scrutiny scrutiny;
  bool proves = false;

  uint64_t unproved() const;  // Cases.

  // A shard may rightly get none of a costly property's few cases, and a campaign may stop early.
  bool ran_nothing(const PropertyReport& property) const {
    return property.cases == 0 && shard.count == 1 && property.unfinished.empty();
  }
  bool failed() const;
  // Adds to `unfinished` if --kernels left nothing to check. One shard cannot tell.
  void doubt_if_unchecked();
  bool has_option(const char* name) const;
};

std::string build_of(const Suite& suite);
std::string report_options(const sim::Options& options);

std::string report_json(const Report& report);
Report read_report(const std::filesystem::path& path);

std::string report_junit(const Report& report);

// Each failure with its replay command, then the table.
std::string report_text(const Report& report);
std::string failure_text(const Report& report, const FailureGroup& group);

// Throws if they are not shards of one campaign. A shard that is missing is named in `unfinished`.
Report merge(const std::vector<std::pair<std::string, Report>>& named_reports);

}  // namespace simtcheck::fuzz
