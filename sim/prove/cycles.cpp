#include "sim/prove/cycles.h"

#include <cstring>

#include "sim/exec/calls.h"

namespace simtcheck::sim::prove {
namespace {

// A longer cycle is not found, and the run then ends at the limit on its size.
constexpr size_t kMostRounds = 1024;
constexpr size_t kMostFacts = 1 << 17;

void mix(uint64_t& hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E37'79B9'7F4A'7C15;
  hash ^= hash >> 29;
}

void mix_frame(std::span<uint64_t> hashes, LaneMask lanes, const Frame& frame, const Step& step) {
  for (const int lane : EachLane{lanes}) mix(hashes[lane], reinterpret_cast<uintptr_t>(&step));
  for (const Register& live : step.info->live) {
    const std::byte* row = frame.registers.at<const std::byte>(live.slot);
    for (const int lane : EachLane{lanes}) {
      mix(hashes[lane], live.width == Width::predicate ? *reinterpret_cast<const LaneMask*>(row) >> lane & 1
                        : live.width == Width::word    ? reinterpret_cast<const uint32_t*>(row)[lane]
                                                       : reinterpret_cast<const uint64_t*>(row)[lane]);
    }
  }
}

void mix_stack(uint64_t& hash, const Warp& warp, int lane) {
  const std::byte* stack = warp.stack->data + stack_offset(warp, lane, 0);
  for (uint32_t offset = 0; offset < warp.stack_top[lane]; offset += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, stack + offset, std::min<size_t>(sizeof word, warp.stack_top[lane] - offset));
    mix(hash, word);
  }
}

// Null where the live registers are not known.
const Step* stop_of(const Path& path) {
  using enum Path::State;
  if (path.state == at_gate) return path.poll;
  return path.state == at_collective || path.state == at_barrier || path.state == arrived ? path.step : nullptr;
}

}  // namespace

void CycleFinder::take_standing(Block& block) {
  now_.resize(block.warps.size());
  for (Warp& warp : block.warps) {
    Standing& standing = now_[warp.index];
    if (standing.hashes && standing.steps == warp.steps && !warp.queued) continue;
    Hashes hashes{};
    for (const Path& path : warp.all_paths()) {
      const Step* step = stop_of(path);
      for (const int lane : EachLane{path.lanes}) {
        hashes[lane] = step != nullptr ? 0 : ++strangers_;
        if (warp.stack) mix_stack(hashes[lane], warp, lane);
      }
      for (const Frame* frame = path.frame; frame != nullptr && step != nullptr; frame = frame->caller) {
        mix_frame(hashes, path.lanes, *frame, *step);
        step = frame->call;
      }
    }
    standing = {warp.steps, std::make_shared<const Hashes>(hashes)};
  }
}

void CycleFinder::begin_round(Block& block, uint32_t warp) {
  std::erase_if(rounds_, [](const Round& round) { return round.lanes == 0; });
  if (rounds_.size() == kMostRounds) rounds_.clear();
  if (rounds_.empty()) facts_.clear();
  take_standing(block);
  rounds_.push_back({now_, warp, 0, facts_.size()});
}

void CycleFinder::note(const Fact& fact) {
  if (facts_.size() == kMostFacts) rounds_.clear();
  if (!rounds_.empty()) facts_.push_back(fact);
}

void CycleFinder::note_read(uint32_t warp, int lane, Event& read) {
  note({Fact::Type::read, warp, lane_bit(lane), &read});
  if (!rounds_.empty()) rounds_.back().lanes |= lane_bit(lane);
}

void CycleFinder::note_touch(uint32_t warp, LaneMask lanes) { note({Fact::Type::touch, warp, lanes}); }

void CycleFinder::note_effect(uint32_t warp, LaneMask lanes) {
  note({Fact::Type::effect, warp, lanes});
  forget(warp, lanes);
}

void CycleFinder::note_meeting(uint32_t warp, LaneMask lanes, bool joins_last) {
  note({joins_last ? Fact::Type::same_meeting : Fact::Type::meeting, warp, lanes});
}

void CycleFinder::forget(uint32_t warp, LaneMask lanes) {
  for (Round& round : rounds_) round.lanes &= round.warp == warp ? ~lanes : kAllLanes;
}

LaneMask CycleFinder::unchanged(const Round& round, uint32_t warp) const {
  const Hashes& then = *round.warps[warp].hashes;
  LaneMask same = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) same |= then[lane] == (*now_[warp].hashes)[lane] ? lane_bit(lane) : 0;
  return same;
}

// The lane, those that it has met since the round began, and so on.
std::vector<LaneMask> CycleFinder::company(const Round& round, int lane) const {
  std::vector<LaneMask> threads(now_.size());
  threads[round.warp] = lane_bit(lane);
  for (bool grows = true; std::exchange(grows, false);) {
    for (auto first = facts_.begin() + round.first_fact; first != facts_.end(); ++first) {
      if (first->type != Fact::Type::meeting) continue;
      const std::span parts(first, std::find_if(first + 1, facts_.end(), [](const Fact& fact) {
                              return fact.type != Fact::Type::same_meeting;
                            }));
      if (std::ranges::none_of(parts, [&](const Fact& part) { return (threads[part.warp] & part.lanes) != 0; }))
        continue;
      for (const Fact& part : parts) {
        grows |= (part.lanes & ~threads[part.warp]) != 0;
        threads[part.warp] |= part.lanes;
      }
    }
  }
  return threads;
}

std::optional<Cycle> CycleFinder::cycle_of(const Round& round, const std::vector<LaneMask>& threads) const {
  for (uint32_t warp = 0; warp < threads.size(); ++warp) {
    if (threads[warp] != 0 && (threads[warp] & ~unchanged(round, warp)) != 0) return std::nullopt;
  }
  Cycle cycle{threads};
  size_t facts = 0;
  for (const Fact& fact : std::span(facts_).subspan(round.first_fact)) {
    const bool was_taken_back = fact.read != nullptr && !fact.read->history;
    if ((fact.lanes & threads[fact.warp]) == 0 || was_taken_back) continue;
    if (fact.type == Fact::Type::effect) return std::nullopt;
    if (fact.read != nullptr) cycle.reads.push_back(fact.read);
    ++facts;
  }
  cycle.is_one_read = facts == 1;
  return cycle;
}

std::optional<Cycle> CycleFinder::find(Block& block, std::span<const LaneMask> gated) {
  take_standing(block);
  for (auto round = rounds_.rbegin(); round != rounds_.rend(); ++round) {
    LaneMask rest = round->lanes & gated[round->warp];
    for (rest &= rest != 0 ? unchanged(*round, round->warp) : 0; rest != 0;) {
      const std::vector<LaneMask> threads = company(*round, first_lane(rest));
      rest &= ~threads[round->warp];
      std::optional<Cycle> cycle = cycle_of(*round, threads);
      if (!cycle) continue;
      if (cycle->is_one_read) {
        round->lanes &= ~threads[round->warp];
      } else {
        for (uint32_t warp = 0; warp < threads.size(); ++warp) forget(warp, threads[warp]);
      }
      return cycle;
    }
  }
  return std::nullopt;
}

}  // namespace simtcheck::sim::prove
