// Everything that decides one run of the simulator. The same options on the same program give the same outcome.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace simtcheck::sim {

// Raised whenever a seed or a list of choices comes to mean another schedule. Every older version is still followed.
// Version 2 lets stores land out of order and dependent launches overlap, places blocks on multiprocessors, counts
// registers, and makes each stream-ordered allocation an operation.
// Version 3 starts afresh after a launch that host threads could share, and wakes a crowd of waiters by degrees.
constexpr uint32_t kScheduleVersion = 3;
constexpr bool is_followed(uint64_t version) { return version >= 1 && version <= kScheduleVersion; }

enum class Policy : uint8_t {
  by_seed,  // One of the others, except `serial`.
  serial,   // A warp runs until it waits, oldest first, and every load is fresh. Forced choices depart from this.
  round_robin,
  random,
  pct,
  starve,
  split_lanes,
  directed,  // A proof's: threads take turns at each atomic access, and see the latest value. Forced choices depart
             // too.
};

constexpr bool takes_choices(Policy policy) { return policy == Policy::serial || policy == Policy::directed; }

enum class LaunchOrder : uint8_t { forward, reverse, shuffled };

struct WarpName {
  uint32_t operation = 0;  // Counts the launches, copies and other stream operations of the run, from 0.
  uint64_t block = 0;      // Linear index in the grid.
  uint32_t warp = 0;  // 32 is the start of that block, or an operation that is no launch. 33 is the start of the run.
  bool operator==(const WarpName&) const = default;
};

// A departure from the serial policy, made when warp `at` reaches its `step`th visible operation. Under the directed
// policy it is made by the one thread in `lanes`, at that thread's `step`th decision.
struct Choice {
  enum class Type : uint8_t {
    switch_to,    // Run `to` instead.
    stale_load,   // The load looks `age` stores back, or as far as each lane may.
    split,        // The lanes in the mask `lanes` go first, alone.
    early_store,  // The store or update lands before others that ran earlier: at the `age`th place that it may.
    // These are only for the directed policy.
    late_load,        // The load or update waits for a store that has yet to run.
    ordered_updates,  // The updates of this instruction are not taken to commute.
    block_order,      // The launch's next block is the `age`th of those that are left, from 0.
  };
  Type type = Type::switch_to;
  WarpName at;
  uint64_t step = 0;
  WarpName to;
  uint32_t lanes = 0;
  uint32_t age = 0;
  bool operator==(const Choice&) const = default;
};

struct Schedule {
  uint64_t seed = 1;  // Also makes the garbage in fresh memory.
  Policy policy = Policy::by_seed;
  std::vector<Choice> forced;  // Only under a policy that `takes_choices`.
  uint32_t version = kScheduleVersion;
};

struct SavedSchedule {
  uint32_t version = 0;  // The kScheduleVersion that it was made under.
  Schedule schedule;
};

constexpr uint32_t kMaxMultiprocessors = 1024;
constexpr uint32_t kMaxDevices = 16;
constexpr uint32_t kMaxHostThreads = 1024;

struct DeviceShape {
  uint32_t multiprocessors = 132;
  uint32_t max_resident_blocks = 0;  // Over the whole device. 0 leaves it to occupancy.
  LaunchOrder launch_order = LaunchOrder::forward;
  uint32_t devices = 1;  // All alike, and each can be any other's peer.
};

struct Options {
  Schedule schedule;
  DeviceShape device;
  bool checks = true;       // Faults and hangs are findings even without.
  bool strict = false;      // Notes count as findings.
  bool leak_check = false;  // Device memory that is still allocated at the end is a finding.
  std::string kernels;      // A glob on the demangled name. Other kernels run unchecked. Empty checks all.
  std::vector<std::string> suppressions;       // One rule each.
  uint64_t max_steps = uint64_t{1} << 32;      // Warp instructions with no thread exiting, before it is a hang.
  uint64_t memory_limit = uint64_t{16} << 30;  // Bytes that the simulator may keep resident.
  bool zero_memory = false;                    // Fresh memory holds zeros, and still counts as unwritten.
  uint64_t error_limit = 0;                    // Findings past this many are only counted. 0 is no limit.
  std::vector<std::string> watch;              // Fill Outcome::watched: variables, or the lines of allocations.
  bool search = false;                         // Fill Outcome::search. It takes the directed policy.
  bool record = false;                         // Fill Outcome::choices.
  bool coverage = false;                       // Fill Outcome::coverage.
  bool profile = false;                        // Fill Outcome::profile.
  bool list_mutants = false;                   // Fill Outcome::mutants.
  std::optional<std::string> mutant;           // The id of one change to make to the PTX as it loads.
  uint32_t threads = 1;                        // Of the host, for the blocks of one launch. It changes no outcome.
};

}  // namespace simtcheck::sim
