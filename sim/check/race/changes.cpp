#include "sim/check/race/changes.h"

#include <bit>
#include <bitset>
#include <cstring>

#include "sim/base/stamp.h"

namespace simtcheck::sim::race {
namespace {

// `Size` is 0 for the rare sizes, which are not compiled in.
template <size_t Size>
LaneMask compare(const WarpAccess& access) {
  const size_t size = Size != 0 ? Size : access.site->size;
  const LaneMask lanes = access.threads.lanes;
  const auto value = [&](int lane) { return access.values + lane * size; };
  const auto memory = [&](int lane) { return access.region->data + (access.address[lane] - access.region->address); };
  LaneMask changing = 0;
  const auto compare_with = [&](int lane, const std::byte* old) {
    changing |= LaneMask{std::memcmp(value(lane), old, size) != 0} << lane;
  };
  if (access.site->effect == Effect::update) {
    for (int lane : EachLane{lanes}) compare_with(lane, access.before + lane * size);
  } else if (access.contiguous && lanes == kAllLanes) {
    const std::byte* old = memory(0);
    for (int lane = 0; lane < kWarpSize; ++lane) compare_with(lane, old + lane * size);
  } else {
    std::bitset<1024> hashes;
    for (int lane : EachLane{lanes}) {
      const std::byte* old = memory(lane);
      const size_t hash = access.address[lane] * 0x9e3779b97f4a7c15 >> 54;
      for (int earlier : EachLane{hashes[hash] ? lanes & (lane_bit(lane) - 1) : 0}) {
        if (access.address[earlier] == access.address[lane]) old = value(earlier);
      }
      hashes[hash] = true;
      compare_with(lane, old);
    }
  }
  return changing;
}

}  // namespace

LaneMask changing_lanes(const WarpAccess& access) {
  if (access.values == nullptr) return access.threads.lanes;
  switch (access.site->size) {
    case 1:
      return compare<1>(access);
    case 2:
      return compare<2>(access);
    case 4:
      return compare<4>(access);
    case 8:
      return compare<8>(access);
    case 16:
      return compare<16>(access);
    default:
      return compare<0>(access);
  }
}

}  // namespace simtcheck::sim::race
