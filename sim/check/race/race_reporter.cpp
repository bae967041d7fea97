#include "sim/check/race/race_reporter.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "sim/text/text.h"

namespace simtcheck::sim::race {
namespace {

bool frees(const Party& party) { return party.access == nullptr && party.effect == RangeEffect::free; }
bool is_strong(const Party& party) { return party.access != nullptr && !among(party.access->use, kPlain); }

// "read", "write", "update" or "free"
std::string noun(const Party& party) {
  if (frees(party)) return "free";
  if (party.access == nullptr) return party.effect == RangeEffect::read ? "read" : "write";
  const Effect effect = party.access->site->effect;
  return effect == Effect::read ? "read" : effect == Effect::write ? "write" : "update";
}

std::string action(const Party& party) {
  if (party.access == nullptr) return noun(party);
  const Site& site = *party.access->site;
  const char* manner = party.access->is_copy()             ? "async "
                       : site.is_volatile                  ? "volatile "
                       : site.non_coherent                 ? "non-coherent "
                       : among(party.access->use, kNarrow) ? "block-scope atomic "
                       : site.order != Order::plain        ? "atomic "
                                                           : "";
  return manner + noun(party);
}

Location locate(const Party& party) {
  const StreamOperation& info = party.operation->info;
  if (party.access == nullptr) return {.action = action(party), .actor = std::string(info.name), .host = info.host};
  const Access& access = *party.access;
  return {
      .action = action(party),
      .actor = thread_name(info, access.block - party.operation->first_block, access.warp() * kWarpSize + party.lane),
      .source = access.site->source,
      .kernel = std::string(info.name),
      .host = info.host};
}

// "the write", or "the first write" if both are writes.
std::string the_earlier(const Race& race) {
  return (noun(race.earlier) == noun(race.later) ? "the first " : "the ") + noun(race.earlier);
}
std::string the_later(const Race& race) {
  return (noun(race.earlier) == noun(race.later) ? "the second " : "the ") + noun(race.later);
}

bool is_pending(const Race& race, BlockOrder::Kind kind) {
  const LaneMask lanes =
      race.block->views(kind).covers(race.later.access->warp(), race.later.lane, *race.earlier.access);
  return (lanes & lane_bit(race.earlier.lane)) != 0;
}

std::string advise_on_acquire(const Race& race) {
  const Site* load = race.block->last_signal.load;
  const Site* fence = race.block->last_fence;
  std::string advice = fmt::format("missing: an acquire before {}, at device scope. A release follows {}, but ",
                                   the_later(race), the_earlier(race));
  if (fence != nullptr && fence->scope == Scope::block) {
    return advice + fmt::format("the fence at {} has block scope. Make it __threadfence().", position(fence->source));
  }
  return advice +
         fmt::format("the atomic{} that reads it is relaxed. Make it an acquire, or put __threadfence() after it.",
                     load != nullptr ? " at " + position(load->source) : "");
}

std::string advise_across_blocks(const Race& race) {
  if (is_pending(race, BlockOrder::pending_device)) return advise_on_acquire(race);
  const order::Signal& signal = race.block->last_signal;
  const std::string advice = fmt::format("missing: a release after {} and an acquire before {}, at device scope. ",
                                         the_earlier(race), the_later(race));
  if (signal.load == nullptr) {
    return advice + "A block barrier does not order different blocks. Use atomics, a grid barrier or a second launch.";
  }
  const std::string load = position(signal.load->source);
  if (signal.load->scope == Scope::block) return advice + fmt::format("The atomic at {} has block scope.", load);
  if (signal.store == nullptr) {
    return advice + fmt::format("The later block ran the atomic at {}, but read no release there.", load);
  }
  const std::string store = position(signal.store->source);
  if (signal.released_to_block_only) {
    return advice + fmt::format("The signal at {}, or the fence before it, has block scope.", store);
  }
  return advice + fmt::format(
                      "The atomic at {} read the signal from {}, which does not release {}. It must be a release, or "
                      "follow a __threadfence(), and that must come after {}: in its thread, or across a barrier.",
                      load, store, the_earlier(race), the_earlier(race));
}

// The block may have meant a lock or a flag to order them.
std::string advise_on_atomic(const Race& race) {
  const Site* atomic = race.block->last_atomic;
  if (atomic == nullptr || is_strong(race.earlier) || is_strong(race.later)) return "";
  return fmt::format(
      " If the atomic at {} is meant to order them, it takes a release after {} and an acquire before {}.",
      position(atomic->source), the_earlier(race), the_later(race));
}

std::string advise_within_block(const Race& race) {
  const Access& earlier = *race.earlier.access;
  const Access& later = *race.later.access;
  if (earlier.is_copy()) {
    return "missing: a wait for the async copy, which may still be in flight. Its own thread must wait for its group "
           "before the barrier that lets others in, or each thread must wait on its mbarrier.";
  }
  if (is_pending(race, BlockOrder::pending_block)) {
    return fmt::format(
        "missing: an acquire before {}. A release follows {}, but the atomic that reads it is relaxed. Make it an "
        "acquire, or put __threadfence_block() after it.",
        the_later(race), the_earlier(race));
  }
  if (earlier.warp() != later.warp()) {
    return "missing: a barrier between them that both threads take part in, such as __syncthreads(). They are in "
           "different warps of one block." +
           advise_on_atomic(race);
  }
  if (earlier.site == later.site && earlier.epoch == later.epoch) {
    return "Two lanes of one warp store to the same bytes here. Let one lane store, use an atomic, or, if they are in "
           "different rounds of a loop, put __syncwarp() between the rounds.";
  }
  return "missing: __syncwarp() between them, or __syncthreads() if other warps take part too. The lanes of a warp do "
         "not run in lockstep, and neither volatile nor a shuffle or vote orders memory." +
         advise_on_atomic(race);
}

std::string advise_on_note(const Race& race) {
  const std::string formal = " It is still a data race in the PTX memory model.";
  if (race.verdict == Verdict::equal_stores)
    return "Both store the same bytes, so the order makes no difference." + formal;
  if (race.verdict == Verdict::unread_clash)
    return "Nothing has read these bytes since, so the result does not depend on which store won." + formal;
  if (race.verdict == Verdict::volatile_pair) {
    return "PTX counts volatile as a relaxed atomic, so this is no data race there. It is one in CUDA C++, and nothing "
           "says which comes first.";
  }
  const bool seeds = race.earlier.access->site->seeds_swap || race.later.access->site->seeds_swap;
  return (seeds ? "The value is only the first guess of a compare-and-swap, which checks it."
                : "The load is wider than what is used of it.") +
         formal;
}

std::string advise_between_launches(const Race& race) {
  if (race.earlier.operation->info.stream == race.later.operation->info.stream) {
    return "missing: cudaGridDependencySynchronize() before the later kernel's access. A programmatic dependent launch "
           "may overlap the kernel before it until that call, which must come first in each thread that needs it.";
  }
  if (race.block != nullptr && race.earlier.access != nullptr && is_pending(race, BlockOrder::pending_device)) {
    return advise_on_acquire(race);
  }
  std::string advice =
      "missing: an order between their streams. Put both on one stream, or record an event after the one that "
      "must come first and make the other's stream wait for it.";
  const StreamOperation& earlier = race.earlier.operation->info;
  if (!earlier.is_kernel && earlier.name.starts_with("cudaMem") && !earlier.name.ends_with("Async")) {
    advice += fmt::format(
        " {} can return before the device has the data, and a non-blocking stream does not wait for the default one.",
        earlier.name);
  }
  return advice;
}

std::string advise(const Race& race) {
  if (is_note(race.verdict)) return advise_on_note(race);
  if (race.verdict == Verdict::read_only) {
    return "missing: an ordinary load. This one goes through the read-only cache, as __ldg() and const __restrict__ "
           "pointers do, and that cache may keep a value from before the launch's own store.";
  }
  if (race.verdict == Verdict::lost_update) {
    return "missing: an atomic read-modify-write, or one lock round both. A volatile load and then a store are two "
           "steps, and the other thread's write can fall between them and be lost.";
  }
  if (is_strong(race.earlier) && is_strong(race.later) && race.verdict == Verdict::race) {
    return "missing: device scope on both atomics. One of block scope is not atomic with respect to other blocks.";
  }
  if (race.earlier.operation != race.later.operation) return advise_between_launches(race);
  const bool one_block = race.earlier.access->block == race.later.access->block;
  return one_block ? advise_within_block(race) : advise_across_blocks(race);
}

bool is_across_streams(const Race& race) {
  return race.earlier.operation->info.stream != race.later.operation->info.stream;
}

Finding describe(const Race& race) {
  Finding finding;
  finding.kind = frees(race.later)                   ? Kind::use_after_free
                 : race.verdict == Verdict::lockstep ? Kind::warp_sync
                                                     : Kind::race;
  finding.note = is_note(race.verdict);
  const int64_t size = race.bytes.end - race.bytes.begin;
  finding.summary =
      fmt::format("unordered {} and {} of {} byte{} of {} memory", action(race.earlier), action(race.later), size,
                  size == 1 ? "" : "s", race.region.space == ptx::Space::shared ? "shared" : "global");
  describe_memory(finding, race.region, race.bytes.begin);
  finding.locations = {locate(race.earlier), locate(race.later)};
  finding.advice = advise(race);
  finding.across_streams = is_across_streams(race);
  return finding;
}

uint64_t origin(const Party& party) {
  if (party.access != nullptr) return party.access->site->id;
  return uint64_t{static_cast<uint8_t>(party.effect) + 1U} << 32 | static_cast<uint32_t>(party.operation->info.host);
}

}  // namespace

void RaceReporter::report(const Race& race) {
  const uint64_t a = origin(race.earlier);
  const uint64_t b = origin(race.later);
  if (reported_.insert({std::min(a, b), std::max(a, b), race.verdict, is_across_streams(race)}).second)
    findings_.report(describe(race));
}

}  // namespace simtcheck::sim::race
