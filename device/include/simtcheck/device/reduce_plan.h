// Tuning, launch sizes and scratch sizes of the reductions and scans. Plain C++.
//
// Threads move vectors of 16 bytes: 4 elements of 32 bits, or 2 of 64.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "simtcheck/device/workspace.h"

namespace simtcheck::device {

// Left out, it is chosen from the size of the input.
struct ReduceConfig {
  uint32_t block_threads = 256;  // A multiple of 32, up to 1024.
  uint32_t max_blocks = 256;     // At least 1.
};

struct LookbackConfig {
  uint32_t block_threads = 256;      // A multiple of 32, up to 1024.
  uint32_t vectors_per_thread = 11;  // 1 to 16; odd numbers are fastest. A tile has to fit in shared memory.
  uint32_t patience = 256;           // Further polls of an empty record before a block does that tile's work itself.
};

struct ReducePlan {
  uint32_t blocks = 1;
  uint32_t block_threads = 0;
  uint64_t workspace_bytes = 0;
};

namespace detail {

inline constexpr unsigned kVectorBytes = 16;
inline constexpr unsigned kReduceVectorsPerThread = 4;  // Loads in flight.
inline constexpr unsigned kMaxLookbackVectorsPerThread = 16;

// A type whose size does not divide 16 moves one element at a time.
__host__ __device__ constexpr unsigned vector_elements(uint64_t element_bytes) {
  return kVectorBytes % element_bytes == 0 ? kVectorBytes / element_bytes : 1;
}

// A cache line for each planned tile: blocks that poll one record then never slow the posting of another.
inline constexpr unsigned kTileRecordBytes = 128;

inline void require_whole_warps(const Arguments& arguments, uint32_t threads) {
  arguments.require(threads > 0 && threads % kWarpSize == 0 && threads <= kMaxBlockThreads, "block_threads", threads,
                    "must be a multiple of 32 from 32 to 1024");
}

// An input that fits the L2 cache is done soonest by few blocks. A larger one needs many, so that all
// multiprocessors finish together.
constexpr ReduceConfig tuned_reduce_config(uint64_t input_bytes) {
  constexpr uint64_t kCachedBytes = uint64_t{32} << 20;
  return input_bytes <= kCachedBytes ? ReduceConfig{} : ReduceConfig{.block_threads = 512, .max_blocks = 4096};
}

inline ReducePlan plan_two_passes(const Arguments& arguments, uint64_t n, uint64_t element_bytes,
                                  std::optional<ReduceConfig> given) {
  const ReduceConfig config = given.value_or(tuned_reduce_config(arguments.multiply("n*sizeof(T)", n, element_bytes)));
  require_whole_warps(arguments, config.block_threads);
  arguments.require_between("max_blocks", config.max_blocks, 1, kMaxGridBlocks);
  const uint64_t tile = uint64_t{config.block_threads} * kReduceVectorsPerThread * vector_elements(element_bytes);
  const auto blocks = static_cast<uint32_t>(std::clamp<uint64_t>(ceil_div(n, tile), 1, config.max_blocks));
  return {.blocks = blocks,
          .block_threads = config.block_threads,
          .workspace_bytes = blocks == 1 ? 0 : blocks * element_bytes};
}

// The workspace holds one record a tile, then the count of fallbacks.
inline ReducePlan plan_tiles(const Arguments& arguments, uint64_t n, uint64_t element_bytes, LookbackConfig config) {
  require_whole_warps(arguments, config.block_threads);
  arguments.require_between("vectors_per_thread", config.vectors_per_thread, 1, kMaxLookbackVectorsPerThread);
  const uint64_t tile = uint64_t{config.block_threads} * config.vectors_per_thread * vector_elements(element_bytes);
  arguments.require(n <= kMaxGridBlocks * tile, "n", n, "must be at most ", kMaxGridBlocks * tile, " with this tile");
  const auto tiles = static_cast<uint32_t>(std::max<uint64_t>(ceil_div(n, tile), 1));
  return {.blocks = tiles,
          .block_threads = config.block_threads,
          .workspace_bytes = uint64_t{tiles} * kTileRecordBytes + sizeof(uint64_t)};
}

// The tiles that are launched.
struct LookbackCut {
  uint32_t tiles;
  uint32_t vectors_per_thread;
  uint32_t record_bytes;
};

// The default tile suits large inputs. A small one is done sooner by one short tile, or by up to four times as many,
// whose records then share cache lines. Neither needs more workspace, or adds more often, than the plan says.
inline LookbackCut cut_into_tiles(uint64_t n, uint64_t element_bytes, LookbackConfig config, uint32_t planned) {
  constexpr uint32_t kLongestLoneRun = 7;
  constexpr LookbackConfig kDefault;
  const uint32_t longest = config.vectors_per_thread;
  if (config.block_threads == kDefault.block_threads && longest == kDefault.vectors_per_thread) {
    const uint64_t runs = ceil_div(n, uint64_t{config.block_threads} * vector_elements(element_bytes));
    if (runs <= kLongestLoneRun) return {1, static_cast<uint32_t>(runs) | 1, kTileRecordBytes};
    for (uint32_t vectors = 3; vectors <= 5; vectors += 2) {
      const uint64_t tiles = ceil_div<uint64_t>(runs, vectors);
      if (5 * vectors + tiles <= 5 * longest + planned)
        return {static_cast<uint32_t>(tiles), vectors, kTileRecordBytes / 4};
    }
  }
  return {planned, longest, kTileRecordBytes};
}

}  // namespace detail

// What reduce() will launch and need for `n` elements of type T.
template <class T>
ReducePlan plan_reduce(uint64_t n, std::optional<ReduceConfig> config = {}) {
  return detail::plan_two_passes(detail::Arguments("plan_reduce"), n, sizeof(T), config);
}

// The same for lookback_reduce(), inclusive_scan() and exclusive_scan(). With the default tile, a small input is cut
// finer than `blocks` says, in the same workspace.
template <class T>
ReducePlan plan_lookback(uint64_t n, LookbackConfig config = {}) {
  return detail::plan_tiles(detail::Arguments("plan_lookback"), n, sizeof(T), config);
}

}  // namespace simtcheck::device
