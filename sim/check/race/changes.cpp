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

LaneMask changing_lanes(const RegularAccess& access) {
  const size_t size = access.site->size;
  const std::byte* data = access.region->data;
  LaneMask changing = 0;
  if (size != sizeof(uint32_t) || access.threads.lanes != kAllLanes) {
    const auto differ = [&](const std::byte* a, const std::byte* b) {
      return size >= 4 ? std::memcmp(a, b, 4) != 0 || std::memcmp(a, b, size) != 0
                       : *a != *b || a[size - 1] != b[size - 1];
    };
    for (const int lane : EachLane{access.threads.lanes})
      changing |= LaneMask{differ(access.values + lane * size, data + access.offset(lane))} << lane;
    return changing;
  }
  using Words [[gnu::vector_size(16), gnu::aligned(1), gnu::may_alias]] = uint32_t;
  Words bits{};
  for (int first = 0; first < kWarpSize; first += 4) {
    const Words given = *reinterpret_cast<const Words*>(access.values + first * sizeof(uint32_t));
    const Words held =
        *reinterpret_cast<const Words*>(data + access.starts[first / kOctet] + first % kOctet * sizeof(uint32_t));
    bits |= given != held ? Words{1, 2, 4, 8} << first : Words{};
  }
  return bits[0] | bits[1] | bits[2] | bits[3];
}

}  // namespace simtcheck::sim::race
