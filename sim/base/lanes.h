// The lanes of a warp, as bits.
#pragma once

#include <bit>
#include <cstdint>

namespace simtcheck::sim {

constexpr int kWarpSize = 32;
using LaneMask = uint32_t;
constexpr LaneMask kAllLanes = ~LaneMask{0};

// `for (int lane : EachLane{mask})`
struct EachLane {
  LaneMask rest;
  EachLane begin() const { return *this; }
  EachLane end() const { return {0}; }
  int operator*() const { return std::countr_zero(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const EachLane&) const = default;
};

constexpr LaneMask lane_bit(int lane) { return LaneMask{1} << lane; }
constexpr int first_lane(LaneMask lanes) { return __builtin_ctz(lanes); }  // There must be one.
// For a mask that is not 0. std::has_single_bit is a library call on the baseline x86-64.
constexpr bool is_one_lane(LaneMask lanes) { return (lanes & (lanes - 1)) == 0; }

}  // namespace simtcheck::sim
