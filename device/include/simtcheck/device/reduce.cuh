// Folds an array into one value, in two passes with no atomics.
#pragma once

#include "simtcheck/device/block_reduce.cuh"
#include "simtcheck/device/detail/launch.cuh"
#include "simtcheck/device/detail/vector.cuh"
#include "simtcheck/device/reduce_plan.h"

namespace simtcheck::device {
namespace detail {

// This thread's share of the tile that starts at element `tile`. All its loads are issued before the first is used.
template <class T, class Op>
__device__ T fold_tile(const T* input, uint64_t n, uint64_t tile, Op op) {
  const unsigned step = blockDim.x * Vector<T>::kSize;
  const uint64_t first = tile + threadIdx.x * Vector<T>::kSize;
  Vector<T> vectors[kReduceVectorsPerThread];
  if (holds_vectors(input, n, tile, step * kReduceVectorsPerThread)) {
#pragma unroll
    for (unsigned i = 0; i < kReduceVectorsPerThread; ++i) vectors[i] = load_whole_vector(input + first + i * step);
  } else {
#pragma unroll
    for (unsigned i = 0; i < kReduceVectorsPerThread; ++i) {
      vectors[i] = load_vector(input, n, first + i * step, op.template identity<T>());
    }
  }
  T total = fold(vectors[0], op);
#pragma unroll
  for (unsigned i = 1; i < kReduceVectorsPerThread; ++i) total = op(total, fold(vectors[i], op));
  return total;
}

// This thread's share of tiles blockIdx.x, blockIdx.x + gridDim.x, ... No test delays the first tile's loads.
template <class T, class Op>
__device__ T fold_tiles(const T* input, uint64_t n, Op op) {
  const uint64_t tile_size = blockDim.x * kReduceVectorsPerThread * Vector<T>::kSize;
  T total = op.template identity<T>();
  uint64_t tile = blockIdx.x * tile_size;
#pragma unroll 1
  do {
    total = op(total, fold_tile(input, n, tile, op));
    tile += gridDim.x * tile_size;
  } while (tile < n);
  return total;
}

// Each block writes one total. No block waits for another.
template <class T, class Op>
__global__ void __launch_bounds__(kMaxBlockThreads) reduce_pass(const T* input, uint64_t n, T* totals, Op op) {
  __shared__ BlockReduceStorage<T> storage;
  await_earlier_work();
  const T total = reduce_across_warps(warp_reduce(fold_tiles(input, n, op), op), op, storage);
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

template <class T>
void require_reduce_pointers(const Arguments& arguments, const T* input, uint64_t n, const T* output) {
  if (n > 0) arguments.require_pointer("input", input, alignof(T));
  arguments.require_pointer("output", output, alignof(T));
}

}  // namespace detail

// Queues *output = input[0] op ... op input[n - 1] on `stream`; with n = 0 that is the identity.
//
// Requires: device pointers aligned for T, and a workspace of plan_reduce<T>(n, config).workspace_bytes. An input
//   aligned to 16 bytes is read faster.
// Repeatable: the order of operations depends on n and config alone, so float sums repeat bit for bit.
// Launches: one if the input fits one block's tile, else two. Both can be captured in a graph. For
//   inputs up to a few million elements, Reducer saves the second.
template <class T, class Op>
void reduce(const T* input, uint64_t n, T* output, Op op, Workspace workspace, cudaStream_t stream = nullptr,
            std::optional<ReduceConfig> config = {}) {
  const detail::Arguments arguments("reduce");
  const ReducePlan plan = detail::plan_two_passes(arguments, n, sizeof(T), config);
  detail::require_reduce_pointers(arguments, input, n, output);
  detail::require_workspace(arguments, workspace, plan.workspace_bytes);

  const auto pass = [&](unsigned blocks, const T* from, uint64_t count, T* to) {
    detail::launch_early("reduce", detail::reduce_pass<T, Op>, {blocks, plan.block_threads}, stream, from, count, to,
                         op);
  };
  if (plan.blocks == 1) return pass(1, input, n, output);
  T* const partials = static_cast<T*>(workspace.data);
  pass(plan.blocks, input, n, partials);
  pass(1, partials, plan.blocks, output);
}

}  // namespace simtcheck::device
