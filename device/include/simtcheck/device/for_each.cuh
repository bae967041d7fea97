// for_each(executor, range, functor) calls functor(index) exactly once for each index of the range, in any order.
//
// Refuses: end < begin, a range past the limits of range.h, and a functor that holds a view of memory which the
//   executor cannot reach. On the device, also a tile with a side below 1 or a product above the launch bound, and
//   more than 2^31 - 1 tiles.
#pragma once

#include "simtcheck/device/detail/launch.cuh"
#include "simtcheck/device/detail/radix.cuh"
#include "simtcheck/device/executors.cuh"
#include "simtcheck/device/tile_chooser.h"

namespace simtcheck::device {
namespace detail {

template <int Rank>
struct TileGrid {
  Range<Rank> range;
  Index<Rank> tile;
  unsigned tile_threads;
  Radix<Rank> tiles, threads;
};

template <unsigned LaunchBound, int Rank, class Functor>
__global__ void __launch_bounds__(LaunchBound) for_each_kernel(const TileGrid<Rank> grid, const Functor functor) {
  if (threadIdx.x >= grid.tile_threads) return;
  const Index<Rank> tile = grid.tiles.point(blockIdx.x);
  Index<Rank> index = grid.threads.point(threadIdx.x);
  bool inside = true;
#pragma unroll
  for (int d = 0; d < Rank; ++d) {
    index[d] += grid.range.begin[d] + tile[d] * grid.tile[d];
    inside &= index[d] < grid.range.end[d];
  }
  if (inside) functor(static_cast<const Index<Rank>&>(index));
}

}  // namespace detail

// One block covers one tile. Tiles, and the threads of a tile, are numbered with dimension 0 fastest. An empty range
// launches nothing.
template <unsigned LaunchBound, int Rank, class Functor>
void for_each(OnDevice<LaunchBound> executor, const Range<Rank>& range, const Functor& functor,
              const Index<Rank>& tile) {
  const detail::Arguments arguments("for_each");
  const unsigned threads = detail::checked_tile(arguments, "tile", tile, LaunchBound);
  const Index<Rank> counts = detail::tile_counts(detail::checked_extents(arguments, range), tile);
  const uint64_t tiles = detail::volume(counts);
  arguments.require(tiles <= detail::kMaxGridBlocks, "tiles", tiles, "must be at most 2^31 - 1");
  detail::require_reachable(arguments, functor, Space::host);
  if (tiles == 0) return;

  using Radix = detail::Radix<Rank>;
  detail::launch("for_each: launch", detail::for_each_kernel<LaunchBound, Rank, Functor>,
                 {static_cast<unsigned>(tiles), static_cast<unsigned>(detail::whole_warps(threads))}, executor.stream,
                 {range, tile, threads, Radix(counts), Radix(tile)}, functor);
}

// With the tile that Cost chooses from the default base.
template <unsigned LaunchBound, int Rank, class Functor>
void for_each(OnDevice<LaunchBound> executor, const Range<Rank>& range, const Functor& functor) {
  static_assert(LaunchBound >= 128, "the default tile needs a launch bound of 128: pass a smaller tile");
  for_each(executor, range, functor, choose_tile(detail::checked_extents(detail::Arguments("for_each"), range)));
}

// Each thread takes one stretch of the indices, dimension 0 fastest.
template <int Rank, class Functor>
void for_each(HostThreads executor, const Range<Rank>& range, const Functor& functor) {
  const detail::Arguments arguments("for_each");
  const uint64_t indices = detail::volume(detail::checked_extents(arguments, range));
  detail::require_reachable(arguments, functor, Space::device);
  detail::run_shares(
      detail::checked_shares(arguments, executor, indices), indices,
      [&](unsigned, uint64_t first, uint64_t count) { detail::stride_through(range, first, 1, count, functor); });
}

}  // namespace simtcheck::device
