// A campaign: saved cases first, then new ones on several workers, then shrinking.
#pragma once

#include <functional>

#include "fuzz/campaign/report.h"
#include "runner/coverage.h"

namespace simtcheck::fuzz {

// What a campaign says while it runs. Calls come from any thread, but one at a time.
struct Listener {
  std::function<void(const std::string& line)> say = [](const std::string&) {};
  std::function<void(const std::string& status)> progress = [](const std::string&) {};  // A few times a second.
};

struct Plan {
  Suite suite;
  std::vector<std::string> globs;  // Properties that match any. None means all.
  uint64_t seed = 1;
  std::optional<uint64_t> cases;  // For each property, over all shards.
  std::optional<double> seconds;  // For all of them. Give this, `cases` or both.
  unsigned jobs = 1;
  Shard shard;
  sim::Options options = default_case_options();  // For every case, but for the schedule's seed.
  bool vary = false;           // With options.coverage: keep the cases that reach new code, and vary them.
  bool proves = false;         // Each case that passes is then tried under every schedule.
  double proof_seconds = 10;   // For each.
  bool fail_fast = false;      // Stop everything at the first failure.
  double shrink_seconds = 15;  // For a failure's input, and again for its schedule. 0 turns shrinking off.
  std::filesystem::path out;   // Where cases are saved, and found on the next run. Empty saves none.
  Listener listener;
};

struct Results {
  Report report;
  runner::Coverage coverage;                   // With options.coverage.
  uint64_t kept = 0;                           // Cases that reached new code.
  std::map<std::string, sim::Mutant> mutants;  // By id, with options.list_mutants.
};

// Throws if the suite cannot start or no property matches. After an interruption it returns what it has.
Results run_campaign(const Plan& plan);

std::vector<PropertyInfo> matching(const std::vector<PropertyInfo>& properties, const std::vector<std::string>& globs);

}  // namespace simtcheck::fuzz
