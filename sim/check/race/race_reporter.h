// Turns a race into a finding, once for each pair of instructions.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "sim/base/finding_sink.h"
#include "sim/check/race/access.h"
#include "sim/order/block_order.h"

namespace simtcheck::sim::race {

enum class Verdict : uint8_t {
  race,
  lockstep,     // Lanes of one warp trade volatile data.
  lost_update,  // A volatile load and then a store, against another thread's write.
  handed_over,  // Volatile data behind a flag that lacks its fences.
  read_only,    // ld.global.nc of what the launch has written.
  unfenced,     // An ordinary write, and then an access in another proxy with no fence between.
  // The rest are notes.
  equal_stores,
  idle_read,
  unread_clash,
  volatile_pair,
};

constexpr bool is_note(Verdict verdict) { return verdict >= Verdict::equal_stores; }

// A thread's access, or a copy, memset or free.
struct Party {
  const Operation* operation = nullptr;
  const Access* access = nullptr;  // Null for the others.
  int lane = 0;
  RangeEffect effect = RangeEffect::read;  // Only for the others.
};

struct Race {
  Verdict verdict;
  Party earlier;
  Party later;
  const Region& region;
  Span bytes;
  const BlockOrder* block = nullptr;  // The later thread's.
};

class RaceReporter {
 public:
  explicit RaceReporter(FindingSink& findings) : findings_(findings) {}

  void report(const Race& race);

  const WarpAccess* running = nullptr;  // The thread's access that is being checked, if one is.

 private:
  using Pair = std::tuple<uint64_t, uint64_t, Verdict, bool>;  // The last says that they are on different streams.

  FindingSink& findings_;
  std::map<std::pair<BlockId, Epoch>, std::string> causes_by_interval_;
  std::set<Pair> reported_;
};

}  // namespace simtcheck::sim::race
