#include "sim/check/race/owners.h"

namespace simtcheck::sim::race {
namespace {

// A claim's bits, from the top: the warp's number in the launch, from 1 (23); the logarithm of a lane's size (3); the
// lane at the sector's start (5); and whether it was written (1). The middle two say which lane has each byte.
constexpr uint32_t kWritten = 1;
constexpr uint32_t kManyReaders = ~kWritten;
constexpr uint64_t kMostWarps = (1 << 23) - 2;

}  // namespace

void Owners::restart(const Operation& launch) {
  for (const uint64_t page : pages_in_use_) pages_[page] = nullptr;
  pages_in_use_.clear();
  first_block_ = launch.first_block;
  const auto& shape = launch.info.block;
  warps_in_block_ = (shape[0] * shape[1] * shape[2] + kWarpSize - 1) / kWarpSize;
}

void Owners::add_page(uint64_t page) {
  if (page >= pages_.size()) pages_.resize(page + 1);
  if (pages_in_use_.size() == pool_.size()) pool_.push_back(std::make_unique_for_overwrite<Page>());
  pages_[page] = pool_[pages_in_use_.size()].get();
  pages_[page]->fill(0);
  pages_in_use_.push_back(page);
}

bool Owners::extend(const Access& access, LaneMask lanes, int64_t origin, bool is_broadcast) {
  const uint64_t warp = (access.block - first_block_) * warps_in_block_ + access.warp() + 1;
  const uint32_t written = among(access.use, kWrites) ? kWritten : 0;
  // These reads are not ordered even with their own thread's stores.
  const bool is_anyones =
      is_broadcast || access.is_copy() || access.site->non_coherent || access.site->proxy != Proxy::generic;
  if (!among(access.use, kPlain) || warp > kMostWarps || (is_anyones && written != 0)) return false;
  const int size_bits = std::countr_zero(access.size);
  const auto of_warp = static_cast<uint32_t>(warp << 9 | size_bits << 6);
  const int64_t begin = origin + (int64_t{first_lane(lanes)} << size_bits);
  const int64_t end = origin + (int64_t{kWarpSize - std::countl_zero(lanes)} << size_bits);
  for (int64_t sector = begin >> kSectorBits; sector << kSectorBits < end; ++sector) {
    const auto lane = static_cast<uint32_t>(((sector << kSectorBits) - origin) >> size_bits) % kWarpSize;
    const uint32_t own = is_anyones ? kManyReaders : of_warp | lane << 1;
    uint32_t& claim = claim_of(sector);
    if (claim == 0 || (claim & ~kWritten) == own) {
      claim |= own | written;
    } else if (((claim | written) & kWritten) != 0) {
      return false;
    } else {
      claim = kManyReaders;
    }
  }
  return true;
}

bool Owners::extend(const Regular& regular) {
  const Access& access = regular.access;
  const int64_t step = int64_t{kOctet} * access.size;
  for (int octet = 0, end = 0; octet < kWarpSize / kOctet; octet = end) {
    for (end = octet + 1;
         end < kWarpSize / kOctet && !regular.repeats && regular.starts[end] - regular.starts[end - 1] == step;)
      ++end;
    const LaneMask lanes = access.lanes & kAllLanes << octet * kOctet & kAllLanes >> (kWarpSize - end * kOctet);
    if (lanes != 0 && !extend(access, regular.repeats ? lanes & -lanes : lanes, regular.starts[octet] - octet * step,
                              regular.repeats))
      return false;
  }
  return true;
}

bool Owners::extend(const Access& run) {
  if (!std::has_single_bit(run.size)) return false;
  if (run.stride == run.size) return extend(run, run.lanes, run.base, false);
  const bool is_broadcast = run.stride == 0 && !is_one_lane(run.lanes);
  for (const int lane : EachLane{is_broadcast ? run.lanes & -run.lanes : run.lanes})
    if (!extend(run, lane_bit(lane), run.span(lane).begin - int64_t{lane} * run.size, is_broadcast)) return false;
  return true;
}

}  // namespace simtcheck::sim::race
