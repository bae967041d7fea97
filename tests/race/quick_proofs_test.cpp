// The quick proofs of race freedom, on whole warps, against a list of who touched each byte.
#include <gtest/gtest.h>

#include <boost/random/mersenne_twister.hpp>
#include <map>

#include "sim/check/race/claims.h"
#include "sim/check/race/owners.h"

namespace simtcheck::sim::race {
namespace {

// Accesses with nothing to order them, of the shapes that kernels have: whole lines, tiles and broadcasts.
class Accesses {
 public:
  explicit Accesses(uint32_t seed) : random_(seed) {}

  Regular next() {
    Regular entry = last_;
    if (last_.access.size == 0 || below(2) == 0) entry = fresh();
    entry.access.use = below(3) == 0 ? Use::write : Use::read;
    if (below(6) == 0) entry.access.agent = static_cast<Agent>(below(2));
    const int64_t shift = below(6) == 0 ? entry.access.size * int64_t{1 + below(33)} : 0;
    for (int64_t& start : entry.starts) start += shift;
    return last_ = entry;
  }

  bool races(const Regular& entry) {
    bool found = false;
    for (const int lane : EachLane{entry.access.lanes}) {
      const Touch touch{entry.access.warp() * kWarpSize + lane, entry.access.use == Use::write};
      for (int byte = 0; byte < entry.access.size; ++byte) {
        std::vector<Touch>& earlier = touches_[entry.offset(lane) + byte];
        for (const Touch& other : earlier) found |= other.thread != touch.thread && (other.writes || touch.writes);
        earlier.push_back(touch);
      }
    }
    return found;
  }

 private:
  struct Touch {
    uint32_t thread;
    bool writes;
  };

  uint32_t below(uint32_t bound) { return random_() % bound; }

  Regular fresh() {
    const auto size = static_cast<uint8_t>(below(2) == 0 ? 4 : 1 << below(5));
    const bool is_line = below(2) == 0;
    const LaneMask lanes = is_line && below(3) == 0 ? static_cast<LaneMask>(random_()) | 1 : kAllLanes;
    Regular entry{
        {{1, 0, lanes, static_cast<Agent>(below(2))}, Use::read, size, &site_}, lanes, !is_line && below(3) == 0};
    const int64_t first = size * int64_t{below(64)} + 1024 * int64_t{below(4)};
    const int64_t pitch = size * int64_t{is_line ? kOctet : below(40)};
    for (int octet = 0; octet < kWarpSize / kOctet; ++octet) entry.starts[octet] = first + octet * pitch;
    return entry;
  }

  boost::random::mt19937 random_;
  Site site_;
  Regular last_{};
  std::map<int64_t, std::vector<Touch>> touches_;
};

template <class Restart, class Extend>
void expect_no_race_while_it_holds(Restart restart, Extend extend) {
  int proved = 0;
  for (uint32_t seed = 0; seed < 3000; ++seed) {
    Accesses accesses(seed);
    restart();
    for (int step = 0; step < 8; ++step, ++proved) {
      const Regular entry = accesses.next();
      if (!extend(entry)) break;
      ASSERT_FALSE(accesses.races(entry)) << "seed " << seed << ", step " << step;
    }
  }
  EXPECT_GT(proved, 9000);
}

TEST(QuickProofs, OwnersOfGlobalMemoryHideNoRace) {
  Owners owners;
  const Operation launch{.info = {.block = {64, 1, 1}}, .first_block = 1};
  expect_no_race_while_it_holds([&] { owners.restart(launch); },
                                [&](const Regular& entry) { return owners.extend(entry); });
}

TEST(QuickProofs, ClaimsOnSharedMemoryHideNoRace) {
  Claims claims;
  expect_no_race_while_it_holds([&] { claims.restart(0, 1 << 14); },
                                [&](const Regular& entry) { return claims.extend(entry, 0); });
}

}  // namespace
}  // namespace simtcheck::sim::race
