// Turns a race into a finding, once for each pair of instructions.
#pragma once

#include <set>
#include <tuple>

#include "sim/base/finding_sink.h"
#include "sim/check/race/access.h"
#include "sim/order/block_order.h"

namespace simtcheck::sim::race {

enum class Verdict : uint8_t {
  race,
  lockstep,  // Lanes of one warp trade data through volatile shared memory.
  // The rest are notes.
  same_value,
  closed_read,
  unread_clash,
  warp_as_one,
};
constexpr bool is_note(Verdict verdict) { return verdict > Verdict::lockstep; }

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

 private:
  using Pair = std::tuple<uint64_t, uint64_t, Verdict>;

  FindingSink& findings_;
  std::set<Pair> reported_;
};

}  // namespace simtcheck::sim::race
