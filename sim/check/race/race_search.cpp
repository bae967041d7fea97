#include "sim/check/race/race_search.h"

#include <array>
#include <bit>
#include <optional>

namespace simtcheck::sim::race {
namespace {

// A word that a million threads race on must not cost a million steps for each.
constexpr int kMostRacesOnOneWalk = 16;
constexpr int kLongWalk = 8;

constexpr std::array<uint32_t, kUses> kRivalChains = [] {
  std::array<uint32_t, kUses> chains{};
  for (int use = 0; use < kUses; ++use) chains[use] = chains_of(rivals_of(static_cast<Use>(use)));
  return chains;
}();

bool is_idle(const Access& access, int lane, Span overlap) {
  const uint64_t idle = access.site->idle_bytes;
  return idle != 0 && std::countr_one(idle >> (overlap.begin - access.span(lane).begin)) >= overlap.end - overlap.begin;
}

class ShadowSearch {
 public:
  ShadowSearch(const Scene& scene, const BlockOrder& block, const Access& now, LaneMask changing)
      : scene_(scene), shadow_(scene.history.shadow_for(now.use)), block_(block), now_(now), changing_(changing) {}

  void run() {
    for (int chain : EachLane{kRivalChains[static_cast<int>(now_.use)]}) {
      const HeadTable& heads = shadow_.heads(static_cast<Chain>(chain));
      if (heads.empty()) continue;
      now_.for_each_span([&](Span bytes) {
        heads.read(bytes, [&](NodeId head, Span part) {
          if (head != harmless_) walk(head, part);
        });
      });
    }
  }

 private:
  void walk(NodeId head, Span bytes) {
    bool passed = true;    // By the whole block.
    bool harmless = true;  // On any bytes.
    int length = 0;
    int races = 0;
    for (NodeId id = head; id != 0 && races < kMostRacesOnOneWalk; id = shadow_[id].next, ++length) {
      const Node& node = shadow_[id];
      if (node.newest < block_.launch().horizon || shadow_.has_passed(id, now_.block)) break;
      const Access& old = node.access;
      LaneMask unordered = old.lanes & ~block_.before_block(old);
      if (unordered == 0) continue;
      passed = false;
      if (!conflicts(old)) {
        if (node.one_block && among(now_.use, kNarrow) && old.block == now_.block) break;
        continue;
      }
      if (is_own(old)) continue;
      unordered &= ~block_.before_warp(now_.warp(), old);
      if (unordered == 0) continue;
      harmless = false;
      if (is_finished(old, unordered)) continue;
      if (!judge_lanes(old, unordered, bytes)) continue;
      races += old.use == Use::quiet_write || old.use == Use::idle_read ? kMostRacesOnOneWalk / 2 : 1;
    }
    if (passed && length >= kLongWalk) shadow_.mark_passed(head, now_.block);
    if (harmless) harmless_ = head;
  }

  // A peer's arrival at block scope releases nothing to this block, but comes after the peer's reads of shared memory
  // have their values, and after the copies that it waited for have landed. Every multicast pipeline frees stages so.
  bool is_finished(const Access& old, LaneMask lanes) const {
    const bool is_refill = old.agent >= kMbarrierAgents && now_.agent >= kMbarrierAgents;
    if (!scene_.region.spans_blocks || (among(old.use, kWrites) && !is_refill)) return false;
    return (lanes & ~block_.views(BlockOrder::heard).covers(now_.warp(), first_lane(now_.lanes), old)) == 0;
  }

  bool conflicts(const Access& old) const {
    if (!among(old.use, rivals_of(now_.use))) return false;
    const Uses both = bit(old.use) | bit(now_.use);
    if ((both & kPlain) != 0) return true;
    if (is_too_narrow(old)) return true;
    if ((both & kVolatile) == 0) return false;
    // A signal is data only to the lanes of its own warp.
    const Site& read = among(old.use, kWrites) ? *now_.site : *old.site;
    return read.effect != Effect::read || !read.steers || is_same_warp(old);
  }

  bool is_too_narrow(const Access& old) const {
    if (((bit(old.use) | bit(now_.use)) & kNarrow) == 0 || old.block == now_.block) return false;
    return std::min(old.site->scope, now_.site->scope) <
           order::common_scope(scene_.timeline.launch_of(old.block), old.block, block_.launch(), now_.block);
  }

  bool is_same_warp(const Access& old) const { return old.block == now_.block && old.agent == now_.agent; }

  // Whether each thread meets only itself.
  bool is_own(const Access& old) const {
    return old.block == now_.block && old.agent == now_.warp() && old.aligned_with(now_) &&
           (old.stride != 0 || (old.lanes == now_.lanes && is_one_lane(old.lanes)));
  }

  bool judge_lanes(const Access& old, LaneMask unordered, Span bytes) {
    bool found = false;
    for (int lane : EachLane{now_.lanes_touching(bytes)}) {
      const Span own = now_.span(lane) & bytes;
      LaneMask others = old.lanes_touching(own) & unordered;
      if (others != 0) others &= ~block_.before_lane(now_.warp(), lane, old);
      for (int other : EachLane{others}) {
        const Span overlap = own & old.span(other);
        const std::optional<Verdict> judged = judge(old, other, lane, overlap);
        if (!judged) continue;
        const Verdict verdict = *judged;
        const Race race{verdict,
                        {&scene_.timeline.launch_of(old.block), &old, other},
                        {&block_.launch(), &now_, lane},
                        scene_.region,
                        now_.span(lane) & old.span(other),
                        &block_};
        scene_.reporter.report(race);
        if (verdict == Verdict::unread_clash) scene_.history.clashes.add(race);
        // After a note, another lane may lack this one's excuse.
        if (!is_note(verdict) || now_.use == Use::quiet_write) return true;
        found = true;
        if (verdict != Verdict::unread_clash) break;
      }
    }
    return found;
  }

  std::optional<Verdict> judge(const Access& old, int other, int lane, Span overlap) {
    const Uses both = bit(old.use) | bit(now_.use);
    const bool both_strong = (both & kPlain) == 0 && !is_too_narrow(old);
    const bool loses = both_strong && may_lose_an_update(old, lane);
    if (among(old.use, kStrongWrites) && follows_observation(lane, overlap, loses)) return std::nullopt;
    if (both_strong) return loses ? Verdict::lost_update : judge_volatile(old, other, lane);
    if (old.site->discards && now_.site->discards) return Verdict::equal_stores;
    if (is_idle(old, other, overlap) || is_idle(now_, lane, overlap)) return Verdict::idle_read;
    if ((both & bit(Use::quiet_write)) != 0 && are_equal_stores(old, lane)) return Verdict::equal_stores;
    const bool both_store = (both & ~(kPlain & kWrites)) == 0;
    return both_store && scene_.region.space == ptx::Space::shared ? Verdict::unread_clash : Verdict::race;
  }

  // Memory holds what the earlier one stored.
  bool are_equal_stores(const Access& old, int lane) const {
    return old.site->effect == Effect::write && now_.site->effect == Effect::write && (changing_ & lane_bit(lane)) == 0;
  }

  bool may_lose_an_update(const Access& old, int lane) const {
    if (!among(old.use, kWrites) || !among(now_.use, kWrites)) return false;
    if (old.site->rewrite == Rewrite::from_value || now_.site->rewrite == Rewrite::from_value) return true;
    // A producer and a consumer also test a word and then set it, but each in its own way.
    return old.site == now_.site && old.site->rewrite == Rewrite::after_test && !are_equal_stores(old, lane);
  }

  std::optional<Verdict> judge_volatile(const Access& old, int other, int lane) const {
    const bool one_reads = !among(old.use, kWrites) || !among(now_.use, kWrites);
    if (one_reads && old.site->is_volatile && now_.site->is_volatile && is_same_warp(old)) return Verdict::lockstep;
    const auto is_signal = [](const Site& site) { return site.steers || site.is_tested; };
    if (one_reads ? old.site->steers || now_.site->steers : is_signal(*old.site) || is_signal(*now_.site))
      return std::nullopt;
    if (are_equal_stores(old, lane)) return Verdict::equal_stores;
    const LaneMask heard_of = block_.views(BlockOrder::heard).covers(now_.warp(), lane, old);
    return (heard_of & lane_bit(other)) != 0 ? Verdict::handed_over : Verdict::volatile_pair;
  }

  // Whether the lane comes after a strong read that saw the latest write to these bytes. The load that begins a lost
  // update is such a read too, so there only one that waited counts.
  bool follows_observation(int lane, Span bytes, bool by_waiting) {
    Followers& last = followers_;
    if (last.by_waiting != by_waiting || last.bytes.begin != bytes.begin || last.bytes.end != bytes.end) {
      last = {by_waiting, bytes, 0};
      const LaneMask asking = now_.lanes_touching(bytes);
      shadow_.heads(Chain::observation).read(bytes, [&](NodeId head, Span) {
        for (NodeId id = head; id != 0 && last.lanes != asking; id = shadow_[id].next) {
          const Access& read = shadow_[id].access;
          Stamp stamp = read;
          stamp.lanes = by_waiting && !read.site->polls ? 0 : read.lanes_touching(bytes);
          if (stamp.lanes != 0) last.lanes |= block_.lanes_after(now_.warp(), asking, stamp);
        }
      });
    }
    return (last.lanes & lane_bit(lane)) != 0;
  }

  struct Followers {
    bool by_waiting = false;
    Span bytes;
    LaneMask lanes = 0;
  };

  const Scene& scene_;
  Shadow& shadow_;
  const BlockOrder& block_;
  const Access& now_;
  LaneMask changing_;
  NodeId harmless_ = 0;
  Followers followers_;
};

// Which of the access's lanes come before a copy, memset or free.
LaneMask lanes_before(const Operation& operation, const Access& old, const Timeline& timeline) {
  const bool all =
      timeline.precedes(old.block, operation) || timeline.implies(operation.inherited, timeline.launch_of(old.block));
  return all ? old.lanes : operation.inherited.covers(old);
}

bool observed_before(const Operation& operation, const Shadow& shadow, Span bytes, const Timeline& timeline) {
  bool observed = false;
  shadow.heads(Chain::observation).read(bytes, [&](NodeId head, Span) {
    for (NodeId id = head; id != 0 && !observed; id = shadow[id].next) {
      observed = (shadow[id].access.lanes_touching(bytes) & lanes_before(operation, shadow[id].access, timeline)) != 0;
    }
  });
  return observed;
}

// Reports the accesses of one chain that `later`, a copy, memset or free, does not come after.
void walk_for_range(const Scene& scene, const Shadow& shadow, NodeId head, const Party& later, Span bytes) {
  const Operation& operation = *later.operation;
  int races = 0;
  for (NodeId id = head; id != 0 && races < kMostRacesOnOneWalk; id = shadow[id].next) {
    if (shadow[id].newest < operation.horizon) return;
    const Access& old = shadow[id].access;
    const LaneMask unordered = old.lanes & ~lanes_before(operation, old, scene.timeline);
    for (int lane : EachLane{unordered == 0 ? 0 : unordered & old.lanes_touching(bytes)}) {
      const Span overlap = old.span(lane) & bytes;
      if (among(old.use, kStrongWrites) && observed_before(operation, shadow, overlap, scene.timeline)) continue;
      const Party earlier{&scene.timeline.launch_of(old.block), &old, lane};
      scene.reporter.report({Verdict::race, earlier, later, scene.region, overlap});
      ++races;
      break;
    }
  }
}

}  // namespace

void search_shadow(const Scene& scene, const BlockOrder& block, const Access& run, LaneMask changing) {
  ShadowSearch(scene, block, run, changing).run();
}

void search_own_writes(const Scene& scene, const BlockOrder& block, const Access& run) {
  const Uses writes = scene.history.live() & kWrites;
  if (writes == 0) return;
  const Shadow& shadow = scene.history.shadow_for(run.use);
  const Operation& launch = block.launch();
  const auto judge = [&](NodeId head, Span bytes) {
    for (NodeId id = head; id != 0 && shadow[id].newest >= launch.first_block; id = shadow[id].next) {
      const Access& old = shadow[id].access;
      for (const int lane : EachLane{launch.owns(old.block) ? run.lanes_touching(bytes) : 0}) {
        const Span own = run.span(lane) & bytes;
        const LaneMask writers = old.lanes_touching(own);
        if (writers == 0) continue;
        const Span overlap = own & old.span(first_lane(writers));
        if (is_idle(run, lane, overlap)) continue;
        return scene.reporter.report({Verdict::read_only,
                                      {&launch, &old, first_lane(writers)},
                                      {&launch, &run, lane},
                                      scene.region,
                                      overlap,
                                      &block});
      }
    }
  };
  for (const int chain : EachLane{chains_of(writes)})
    run.for_each_span([&](Span bytes) { shadow.heads(static_cast<Chain>(chain)).read(bytes, judge); });
}

void search_unfenced_writes(const Scene& scene, const BlockOrder& block, const Access& run) {
  const Uses writes = scene.history.live() & kWrites;
  if (writes == 0) return;
  const Shadow& shadow = scene.history.shadow_for(Use::read);
  const Agent mirror = run.site->proxy == Proxy::tensor_map       ? kAcquiredMapMirror
                       : scene.region.space == ptx::Space::shared ? kSharedMirror
                                                                  : kGlobalMirror;
  const int lane = first_lane(run.lanes);
  const auto judge = [&](NodeId head, Span bytes) {
    for (NodeId id = head; id != 0 && shadow[id].newest >= block.launch().horizon; id = shadow[id].next) {
      const Access& old = shadow[id].access;
      if (old.agent >= kMirroredFloor) continue;
      LaneMask lanes = old.lanes & ~block.before_fence(run.warp(), lane, old, mirror);
      if (lanes == 0) continue;
      // One that is not ordered at all is an ordinary race.
      lanes &= old.lanes_touching(bytes) & block.before_thread(run.warp(), lane, old);
      if (lanes == 0) continue;
      scene.reporter.report({Verdict::unfenced,
                             {&scene.timeline.launch_of(old.block), &old, first_lane(lanes)},
                             {&block.launch(), &run, lane},
                             scene.region,
                             bytes & old.span(first_lane(lanes)),
                             &block});
    }
  };
  for (const int chain : EachLane{chains_of(writes)})
    shadow.heads(static_cast<Chain>(chain)).read(run.span(lane), judge);
}

void search_copies(const Scene& scene, const BlockOrder& block, const Access& run) {
  const auto judge = [&](const Operation& copy, RangeEffect effect, Span overlap) {
    for (int lane : EachLane{run.lanes_touching(overlap)}) {
      if (block.follows(run.warp(), lane, copy)) continue;
      return scene.reporter.report({Verdict::race,
                                    {.operation = &copy, .effect = effect},
                                    {&block.launch(), &run, lane},
                                    scene.region,
                                    run.span(lane) & overlap,
                                    &block});
    }
  };
  run.for_each_span(
      [&](Span bytes) { scene.history.copies.for_each_rival(block.launch(), bytes, among(run.use, kWrites), judge); });
}

void search_range(const Scene& scene, const Operation& operation, Span bytes, RangeEffect effect) {
  const Party later{.operation = &operation, .effect = effect};
  const bool writes = effect != RangeEffect::read;
  scene.history.copies.for_each_rival(
      operation, bytes, writes, [&](const Operation& copy, RangeEffect its, Span overlap) {
        if (scene.timeline.implies(operation.inherited, copy)) return;
        scene.reporter.report({Verdict::race, {.operation = &copy, .effect = its}, later, scene.region, overlap});
      });
  const Use use = writes ? Use::write : Use::read;
  const Uses rivals = scene.history.live() & rivals_of(use);
  if (rivals == 0) return;
  const Shadow& shadow = scene.history.shadow_for(use);
  for (int chain : EachLane{chains_of(rivals)}) {
    shadow.heads(static_cast<Chain>(chain)).read(bytes, [&](NodeId head, Span part) {
      walk_for_range(scene, shadow, head, later, part);
    });
  }
}

}  // namespace simtcheck::sim::race
