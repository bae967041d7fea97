// How reduce_range deals a box out to threads.
//
// A thread keeps its place in a tile and walks through many tiles along one dimension. Only that coordinate changes,
// and by a fixed step, so a functor's address arithmetic shrinks to one addition for each index. Several walks share
// a line of tiles by taking turns, so that neighbouring threads stay on neighbouring indices.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "simtcheck/device/detail/launch.cuh"
#include "simtcheck/device/detail/radix.cuh"

namespace simtcheck::device::detail {

inline constexpr int kWalkBatch = 16;  // Calls of the functor in a row, and so loads in flight.

template <int Rank>
struct Walks {
  Range<Rank> range{};
  uint32_t tile[Rank]{};
  Radix<Rank> places;  // In a tile.
  Radix<Rank> starts;  // The tile where each walk begins.
  Divisor tile_threads;
  unsigned per_block = 1;  // Walks that a block does side by side.
  uint32_t count = 0;
  int along = 0;             // The dimension that they follow.
  int64_t step = 0;          // Between one call and the next.
  int64_t length = 0;        // Every thread makes this many calls,
  int64_t longer_below = 0;  // and one more if it starts below this coordinate.
  unsigned blocks = 1;
};

inline constexpr uint64_t kMaxWalks = 1 << 30;  // So that they can be numbered in 32 bits.

// How a box would be walked along one dimension.
struct Course {
  int along = 0;
  int64_t turns = 1;   // Walks that share a line of tiles.
  int64_t length = 0;  // In tiles.
};

// Short walks give a small box enough threads. Long ones pay for their start.
inline int64_t wanted_length(uint64_t indices) {
  return std::bit_floor(static_cast<unsigned>(std::clamp<double>(std::sqrt(indices) / 48, 8, 64)));
}

// The device has `room` for so many walks at once.
template <int Rank>
Course course_along(int along, const Index<Rank>& extents, const Index<Rank>& tile, int64_t wanted, uint64_t room) {
  const Index<Rank> tiles = tile_counts(extents, tile);
  const uint64_t lines = volume(tiles) / tiles[along];
  if (lines > kMaxWalks) return {along};
  int64_t slab = std::min(tile[along], extents[along]);  // Neighbouring indices in one turn.
  for (int d = 0; d < along; ++d) slab *= extents[d];

  int64_t turns = tiles[along] / wanted;
  // One wave of longer walks beats a full wave and a thin one.
  if (lines * 2 <= room && room < lines * turns && lines * turns < 2 * room) turns = static_cast<int64_t>(room / lines);
  // Enough turns for a warp's worth of neighbours. With whole warps' worth, every step keeps a warp's loads aligned.
  turns = std::max(turns, ceil_div<int64_t>(kWarpSize, slab));
  turns = std::min<int64_t>({turns, tiles[along], static_cast<int64_t>(kMaxWalks / lines)});
  const int64_t aligned = kWarpSize / std::gcd<int64_t>(slab, kWarpSize);
  if (turns > aligned) turns -= turns % aligned;
  return {along, turns, tiles[along] / turns};
}

// The first dimension that gives walks of half the wanted length, or else the longest. A low one keeps a thread's
// loads near each other, but dimension 0 comes last: there a warp's loads follow the alignment of each row.
template <int Rank>
Course choose_course(const Index<Rank>& extents, const Index<Rank>& tile, uint64_t room) {
  const int64_t wanted = wanted_length(volume(extents));
  Course best;
  for (int d = 1; d <= Rank && best.length < wanted / 2; ++d) {
    const Course course = course_along(d % Rank, extents, tile, wanted, room);
    if (course.length > best.length) best = course;
  }
  return best;
}

template <int Rank>
Walks<Rank> plan_walks(const Arguments& arguments, const Range<Rank>& range, const Index<Rank>& tile,
                       unsigned block_threads, unsigned resident_blocks, unsigned max_blocks) {
  const Index<Rank> extents = checked_extents(arguments, range);
  const unsigned tile_threads = checked_tile(arguments, "tile", tile, block_threads);
  Walks<Rank> walks{range};
  if (volume(extents) == 0) return walks;
  std::copy_n(tile.values, Rank, walks.tile);
  walks.places = Radix<Rank>(tile);
  walks.tile_threads = Divisor(tile_threads);
  walks.per_block = block_threads / tile_threads;

  const auto [along, turns, length] = choose_course(extents, tile, uint64_t{resident_blocks} * walks.per_block);
  if (length == 0) {
    arguments.refuse("extents", to_string(extents), "must have at most 2^30 tiles across their longest dimension");
  }
  Index<Rank> starts = tile_counts(extents, tile);
  starts[along] = turns;
  walks.starts = Radix<Rank>(starts);
  walks.count = volume(starts);
  walks.along = along;
  walks.step = turns * tile[along];
  walks.length = extents[along] / walks.step;
  walks.longer_below = range.begin[along] + extents[along] % walks.step;

  // As few rounds as max_blocks allows, and all of them about equally full.
  const unsigned in_one_round = ceil_div(walks.count, walks.per_block);
  walks.blocks = ceil_div(in_one_round, ceil_div(in_one_round, max_blocks));
  return walks;
}

// Makes calls % (2 * Batch) calls, in groups of falling powers of two. No test stands between the calls of
// a group, so their loads overlap.
template <int Batch, class Step>
__device__ void in_groups(unsigned calls, Step& step) {
  if ((calls & Batch) != 0) {
#pragma unroll
    for (int call = 0; call < Batch; ++call) step();
  }
  if constexpr (Batch > 1) in_groups<Batch / 2>(calls, step);
}

// One thread's way through the tiles of one walk. With `Along` known to the compiler, each group of calls works out
// the share of only one coordinate in the functor's addresses.
template <int Along, int Rank>
struct Walker {
  // `origin` is the thread's index in the range's first tile.
  __device__ Walker(const Walks<Rank>& walks, uint32_t which, const Index<Rank>& origin)
      : index(walks.starts.point(which)) {
    bool inside = which < walks.count;
#pragma unroll
    for (int d = 0; d < Rank; ++d) {
      index[d] = origin[d] + int64_t{static_cast<uint32_t>(index[d])} * walks.tile[d];
      inside &= index[d] < walks.range.end[d];
    }
    calls = inside ? walks.length + (index[Along] < walks.longer_below) : 0;
  }

  template <class Visit>
  __device__ void walk(const Walks<Rank>& walks, Visit visit) {
    auto step = [&] {
      visit(static_cast<const Index<Rank>&>(index));
      index[Along] += walks.step;
    };
    in_groups<kWalkBatch / 2>(calls, step);
#pragma unroll 1
    for (; calls >= kWalkBatch; calls -= kWalkBatch) in_groups<kWalkBatch>(kWalkBatch, step);
  }

  Index<Rank> index;
  int64_t calls;
};

// Calls visit(index) for this thread's share of all the walks. The first is worked out before the kernel waits for
// the stream's earlier work: the test of `calls` keeps ptxas from moving the wait up. The functor may use the
// read-only path all the same: each of its loads stands behind a further test, and so stays after the wait.
template <int Rank, int Along = Rank - 1, class Visit>
__device__ void walk_all(const Walks<Rank>& walks, Visit visit) {
  if constexpr (Along > 0) {
    if (walks.along != Along) return walk_all<Rank, Along - 1>(walks, visit);
  }
  uint32_t slot = threadIdx.x;
  Index<Rank> origin = walks.places.point(walks.tile_threads.take_remainder(slot));
#pragma unroll
  for (int d = 0; d < Rank; ++d) origin[d] += walks.range.begin[d];
  uint32_t which = slot < walks.per_block ? blockIdx.x * walks.per_block + slot : walks.count;
#pragma unroll 1
  do {
    Walker<Along, Rank> walker(walks, which, origin);
    if (walker.calls > 0) {
      await_earlier_work();
      walker.walk(walks, visit);
    }
    which += gridDim.x * walks.per_block;
  } while (which < walks.count);
  await_earlier_work();  // For threads that had no calls to make.
}

}  // namespace simtcheck::device::detail
