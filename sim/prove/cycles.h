// Finds threads that have gone round a loop and changed nothing. A run with such a round does nothing that the run
// without it does not, so a spin counts as one wait.
//
// Each time that threads of a block pass a gate in a loop, it notes where every thread of the block stands and what is
// live in its registers. Some threads have gone round if all are as they were, none has had an effect, and they have
// met no others since.
#pragma once

#include "sim/exec/block.h"
#include "sim/prove/history.h"

namespace simtcheck::sim::prove {

struct Cycle {
  std::vector<LaneMask> threads;  // By warp.
  std::vector<Event*> reads;
  bool is_one_read = false;  // By one thread that did nothing else with memory or with others.
};

class CycleFinder {
 public:
  // Comes before the accesses of the warp's lanes.
  void begin_round(Block& block, uint32_t warp);
  void note_read(uint32_t warp, int lane, Event& read);
  void note_touch(uint32_t warp, LaneMask lanes);
  void note_effect(uint32_t warp, LaneMask lanes);
  void note_meeting(uint32_t warp, LaneMask lanes, bool joins_last);

  bool is_idle() const { return rounds_.empty(); }
  // `gated` has, by warp, the lanes that stand at gates. The rounds of a cycle that is found are forgotten.
  std::optional<Cycle> find(Block& block, std::span<const LaneMask> gated);

 private:
  using Hashes = std::array<uint64_t, kWarpSize>;
  struct Standing {
    uint64_t steps = 0;  // The warp's, when it was hashed.
    std::shared_ptr<const Hashes> hashes;
  };
  struct Round {
    std::vector<Standing> warps;
    uint32_t warp = 0;
    LaneMask lanes = 0;  // Those that read then, and have had no effect since.
    size_t first_fact = 0;
  };
  struct Fact {
    enum class Type : uint8_t { read, touch, effect, meeting, same_meeting };
    Type type;
    uint32_t warp;
    LaneMask lanes;
    Event* read = nullptr;
  };

  void note(const Fact& fact);
  void forget(uint32_t warp, LaneMask lanes);
  void take_standing(Block& block);
  LaneMask unchanged(const Round& round, uint32_t warp) const;
  std::vector<LaneMask> company(const Round& round, int lane) const;
  std::optional<Cycle> cycle_of(const Round& round, const std::vector<LaneMask>& threads) const;

  std::vector<Standing> now_;
  std::vector<Round> rounds_;
  std::vector<Fact> facts_;
  uint64_t strangers_ = 0;  // For states that equal no other.
};

}  // namespace simtcheck::sim::prove
