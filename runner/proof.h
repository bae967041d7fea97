// The search for a proof: it makes one run for each way that a program can go. docs/internals.md has the method.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "sim/base/outcome.h"

namespace simtcheck::runner {

struct Shard {
  uint64_t index = 0;  // From 0 to `count`, and `count` is the same shard as 0: job arrays may start at either end.
  uint64_t count = 1;

  static constexpr const char* kRule = "expected I/N, with N from 1 to 100000 and I from 0 to N";
  bool valid() const { return count >= 1 && count <= 100'000 && index <= count; }
};

// What came of one list of choices.
struct Execution {
  enum class Result : uint8_t { passed, failed, cut_short };
  Result result = Result::passed;
  sim::SearchNotes notes;  // Lines and doubts that an earlier run gave may be left out.
};

// For a run from which nothing can be learned.
Execution in_doubt(std::string what);

// `job` tells which of the threads calls.
using Executor = std::function<Execution(const std::vector<sim::Choice>& choices, unsigned job)>;

struct Proof {
  enum class Verdict : uint8_t { proved, failed, undecided };
  struct Line {
    sim::SourceLine source;
    uint64_t alternatives = 0;
  };

  uint64_t executions = 0;
  uint64_t abandoned = 0;  // Those of them that were stopped as needless.
  uint64_t waiting = 0;    // Known alternatives that were not tried.
  bool is_complete = false;
  Shard shard;
  std::string subject;  // Tells the shards of one proof from those of another.
  std::optional<std::vector<sim::Choice>> failure;
  std::vector<sim::Refusal> doubts;
  bool relies_on_launch_order = false;
  std::map<uint32_t, Line> lines;  // By sim::line_key.

  Verdict verdict() const;
};

const char* name_of(Proof::Verdict verdict);

struct SearchLimits {
  double seconds = 0;
  unsigned jobs = 1;
  Shard shard;
  std::function<void(const Proof&, double seconds)> on_progress;  // A few times a second.
  std::function<void()> on_end;
};

// Of the runs that fail, it gives the same one for any number of jobs.
Proof search(const Executor& execute, const SearchLimits& limits);

}  // namespace simtcheck::runner
