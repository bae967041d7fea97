// What the shadow remembers of an access, and which accesses conflict.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "sim/base/events.h"
#include "sim/memory/region.h"
#include "sim/order/block_order.h"
#include "sim/order/span.h"

namespace simtcheck::sim::race {

using order::BlockOrder;
using order::Operation;
using order::Span;
using order::Timeline;

enum class Use : uint8_t {
  write,
  quiet_write,  // A plain store of the value already there.
  read,
  idle_read,     // A plain load of which some bytes cannot change the result.
  strong_write,  // Morally strong with every thread that can reach the memory. Updates are writes.
  strong_read,
  narrow_write,  // Its scope leaves out some threads that can reach the memory.
  narrow_read,
  volatile_write,
  volatile_read,  // One that may be of data, and not of a signal.
  observation,    // Not an access: a strong read saw the latest strong write.
};
constexpr int kUses = 11;

using Uses = uint32_t;
constexpr Uses bit(Use use) { return Uses{1} << static_cast<int>(use); }
constexpr Uses kPlain = bit(Use::write) | bit(Use::quiet_write) | bit(Use::read) | bit(Use::idle_read);
constexpr Uses kStrongWrites = bit(Use::strong_write) | bit(Use::narrow_write) | bit(Use::volatile_write);
constexpr Uses kStrongReads = bit(Use::strong_read) | bit(Use::narrow_read) | bit(Use::volatile_read);
constexpr Uses kWrites = bit(Use::write) | bit(Use::quiet_write) | kStrongWrites;
constexpr Uses kNarrow = bit(Use::narrow_write) | bit(Use::narrow_read);
constexpr Uses kVolatile = bit(Use::volatile_write) | bit(Use::volatile_read);
constexpr Uses kAccesses = kPlain | kStrongWrites | kStrongReads;
constexpr bool among(Use use, Uses uses) { return (bit(use) & uses) != 0; }

// The uses that one may race with, at least for some pairs of threads.
constexpr Uses rivals_of(Use use) {
  const Uses opposed = among(use, kWrites) ? kAccesses : kWrites;
  if (among(use, kPlain | kNarrow)) return opposed;
  const Uses over_data = among(use, kVolatile)      ? kVolatile | bit(Use::strong_write)
                         : use == Use::strong_write ? kVolatile
                                                    : 0;
  return opposed & (kPlain | kNarrow | over_data);
}

constexpr int64_t kWordSize = 4;

// Lanes of one instruction whose addresses are evenly spaced: lane `n` is at `base + n * stride`.
struct Access : Stamp {
  Use use = Use::read;
  uint8_t size = 0;
  const Site* site = nullptr;
  int64_t base = 0;
  int32_t stride = 0;        // 0 for one lane, or for lanes at one address.
  bool whole_words = false;  // It covers every word that it touches.
  bool observes = false;     // A strong read that saw the latest write.

  Span span(int lane) const {
    const int64_t begin = base + int64_t{lane} * stride;
    return {begin, begin + size};
  }

  // Whether each lane that the two share touches the same bytes in both.
  bool aligned_with(const Access& other) const {
    return base == other.base && stride == other.stride && size == other.size;
  }

  LaneMask lanes_touching(Span bytes) const {
    // Lane n does if low < n * stride < high.
    int64_t low = bytes.begin - size - base;
    int64_t high = bytes.end - base;
    if (stride == 0) return low < 0 && high > 0 ? lanes : 0;
    if (stride < 0) low = -std::exchange(high, -low);
    const int64_t step = std::abs(stride);
    const int64_t first = low < 0 ? 0 : low / step + 1;
    const int64_t end = high <= 0 ? 0 : std::min<int64_t>((high + step - 1) / step, kWarpSize);
    return first >= end ? 0 : lanes & static_cast<LaneMask>((uint64_t{1} << end) - (uint64_t{1} << first));
  }

  // Calls `visit` for each unbroken stretch of its bytes.
  template <class Visit>
  void for_each_span(Visit visit) const {
    if (stride == 0) return visit(span(0));
    for (LaneMask rest = lanes; rest != 0;) {
      const int first = std::countr_zero(rest);
      const int count = stride == size ? std::countr_one(rest >> first) : 1;
      visit(Span{span(first).begin, span(first + count - 1).end});
      rest &= static_cast<LaneMask>(~uint64_t{0} << (first + count));
    }
  }

  void find_whole_words() {
    whole_words = true;
    if (size % kWordSize != 0) for_each_span([&](Span s) { whole_words &= (s.begin | s.end) % kWordSize == 0; });
  }
};

// Calls `visit` for the access; or, if it is a plain store, for its lanes that change the value and for the rest.
template <class Visit>
void for_each_part(Access access, LaneMask changing, Visit visit) {
  const LaneMask quiet = access.use == Use::write ? access.lanes & ~changing : 0;
  access.lanes &= ~quiet;
  if (access.lanes != 0) visit(access);
  access.use = Use::quiet_write;
  access.lanes = quiet;
  if (quiet != 0) visit(access);
}

// The access as one run, if each lane follows the one before and the first is at `offset`.
inline Access in_line(Access access, int64_t offset) {
  access.stride = is_one_lane(access.lanes) ? 0 : access.size;
  access.base = offset - int64_t{first_lane(access.lanes)} * access.stride;
  access.find_whole_words();
  return access;
}

// Cuts the lanes of `access` into evenly spaced runs, and calls `visit` for each in lane order.
// `offset(lane)` is a lane's place in the region. Plain stores to one address get a run each, to be checked against
// each other.
template <class Offset, class Visit>
void for_each_run(Access access, Offset offset, Visit visit) {
  const bool may_coincide = !among(access.use, kPlain & kWrites);
  constexpr int64_t kLongestStride = int64_t{1} << 30;
  for (LaneMask rest = access.lanes; rest != 0; rest &= ~access.lanes) {
    const int first = std::countr_zero(rest);
    const LaneMask others = rest & (rest - 1);
    access.lanes = lane_bit(first);
    int64_t stride = 0;
    if (others != 0) {
      const int gap = std::countr_zero(others) - first;
      stride = offset(first + gap) - offset(first);
      if (gap > 1) stride /= gap;
      const int64_t base = offset(first) - first * stride;
      for (int lane : EachLane{others}) {
        if (offset(lane) != base + lane * stride) break;
        access.lanes |= lane_bit(lane);
      }
      // Any two lanes are evenly spaced. Chance pairs would never repeat, and so never replace each other.
      const LaneMask after_first = access.lanes & others;
      const bool three = (after_first & (after_first - 1)) != 0;
      const bool usable = stride == 0 ? may_coincide : (three || stride == access.size);
      if (!usable || after_first == 0 || std::abs(stride) > kLongestStride) {
        access.lanes = lane_bit(first);
        stride = 0;
      }
    }
    access.stride = static_cast<int32_t>(stride);
    access.base = offset(first) - first * stride;
    access.find_whole_words();
    visit(access);
  }
}

}  // namespace simtcheck::sim::race
