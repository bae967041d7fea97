#include "sim/check/race/claims.h"

#include <span>

namespace simtcheck::sim::race {
namespace {

// A claim's bits, from the top: the time of the word's last access (16), its owner (12), the manners of access since
// the owner's warp last synchronised (2), and all the manners so far (2).
constexpr int kTimeShift = 16;
constexpr int kOwnerShift = 4;
constexpr uint32_t kOwner = 0xfff << kOwnerShift;
constexpr uint32_t kRecent = 0xc;
constexpr uint32_t kAll = 0x3;

// The owner is a thread, with these flags once others have joined it.
constexpr uint32_t kLane = (kWarpSize - 1) << kOwnerShift;
constexpr uint32_t kWholeWarp = 1 << (kOwnerShift + 10);
constexpr uint32_t kWholeBlock = 1 << (kOwnerShift + 11);

// In both fields. A mixture of manners counts as writing.
constexpr uint32_t kReading = 0x5;
constexpr uint32_t kAtomically = 0xa;
constexpr uint32_t kWriting = kReading | kAtomically;

constexpr uint32_t kLongestTime = (1 << 15) - 1;

uint32_t manner_of(Use use) {
  if (use == Use::strong_read || use == Use::strong_write) return kAtomically;
  return among(use, kWrites) ? kWriting : kReading;
}

// The claim on a word that `own` has accessed too, or 0 if the two may race. Claims below `synchronised` are older than
// the last __syncwarp of the access's warp.
uint32_t combine(uint32_t claim, uint32_t own, uint32_t synchronised) {
  const uint32_t difference = claim ^ own;
  const bool same_warp = (difference & kOwner & ~(kLane | kWholeWarp)) == 0;
  if (same_warp && claim < synchronised) return own | (claim & kAll);
  if ((difference & kOwner) == 0) return own | (claim & kWriting);
  if ((own & kWriting) == kWriting) return 0;
  if (same_warp && (difference & kRecent) == 0) return own | kWholeWarp | (claim & kAll);
  return (difference & kAll) == 0 ? own | kWholeBlock : 0;
}

}  // namespace

void Claims::restart(Epoch floor, uint64_t region_size) {
  if (latest_ >= kLongestTime) {
    claims_.clear();
    latest_ = 0;
  }
  if (claims_.empty()) claims_.resize(region_size / kWordSize + 1);
  start_ = latest_ + 1;
  floor_ = floor;
}

[[gnu::always_inline]] inline std::optional<Claims::Bid> Claims::bid_of(const Access& access, Epoch warp_floor) {
  if (access.epoch - floor_ > kLongestTime || access.is_copy()) return std::nullopt;
  latest_ = start_ + (access.epoch - floor_);
  return Bid{latest_ << kTimeShift | access.warp() * kWarpSize << kOwnerShift | manner_of(access.use),
             (start_ + (std::max(warp_floor, floor_) - floor_)) << kTimeShift};
}

template <class Entry>
bool Claims::extend_by_lanes(const Entry& entry, LaneMask lanes, const Bid& bid) {
  const uint32_t start = start_ << kTimeShift;
  const int64_t words = (entry.access.size + kWordSize - 1) / kWordSize;
  for (int lane : EachLane{lanes}) {
    const uint32_t own = bid.of_warp | lane << kOwnerShift;
    for (uint32_t& claim : std::span(&claims_[static_cast<uint64_t>(entry.offset(lane)) / kWordSize], words)) {
      claim = claim < start ? own : combine(claim, own, bid.synchronised);
      if (claim == 0) return false;
    }
  }
  return true;
}

// Eight lanes on eight words, each of which is fresh or the lane's own. Otherwise it changes nothing.
[[gnu::always_inline]] inline bool Claims::extend_octet(int64_t offset, int first_lane, const Bid& bid) {
  using Words [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = uint32_t;
  // NOLINTNEXTLINE(modernize-use-auto): that would drop the alignment.
  Words* claims = reinterpret_cast<Words*>(&claims_[static_cast<uint64_t>(offset) / kWordSize]);
  Words results[2];
  Words others{};
  for (uint32_t half = 0; half < 2; ++half) {
    const Words own = bid.of_warp | (Words{0, 1, 2, 3} + first_lane + 4 * half) << kOwnerShift;
    const Words claim = claims[half] < start_ << kTimeShift ? own : claims[half];
    others |= (claim ^ own) & kOwner;
    results[half] = own | (claim & (claim < bid.synchronised ? Words{} + kAll : Words{} + kWriting));
  }
  if ((others[0] | others[1] | others[2] | others[3]) != 0) return false;
  claims[0] = results[0];
  claims[1] = results[1];
  return true;
}

bool Claims::extend(const Scattered& entry, Epoch warp_floor) {
  const std::optional<Bid> bid = bid_of(entry.access, warp_floor);
  return bid && extend_by_lanes(entry, entry.access.lanes, *bid);
}

bool Claims::extend(const Regular& entry, Epoch warp_floor) {
  constexpr LaneMask kFirstOctet = (1U << kOctet) - 1;
  const std::optional<Bid> bid = bid_of(entry.access, warp_floor);
  if (!bid) return false;
  LaneMask rest = entry.access.lanes;
  for (int first = 0; first < kWarpSize && entry.access.size == kWordSize && !entry.repeats; first += kOctet) {
    if ((rest >> first & kFirstOctet) == kFirstOctet && extend_octet(entry.starts[first / kOctet], first, *bid))
      rest &= ~(kFirstOctet << first);
  }
  return extend_by_lanes(entry, rest, *bid);
}

}  // namespace simtcheck::sim::race
