// The fastest reduction: reduce() with its second launch saved, for inputs small enough that launches are most of the
// time. The price is a workspace that keeps state between calls.
//
// Protocol: every block but the last posts its total in a mailbox. The last block waits for each, and empties it again.
// Ordering: each word of a mailbox carries its own flag, so relaxed accesses are enough.
// Progress: only the last block waits. It finishes if blocks start in order, or if any two can be resident.
#pragma once

#include "simtcheck/device/detail/atomic.cuh"
#include "simtcheck/device/reduce.cuh"

namespace simtcheck::device {
namespace detail {

// All-zero bytes are an empty mailbox.
template <class T>
class Mailbox {
 public:
  __device__ void post(T value) {
    uint64_t* next = words_;
    move_words(value, [&](uint32_t bits) {
      DeviceAtomic<uint64_t>(*next++).store(kFull | bits, cuda::memory_order_relaxed);
      return bits;
    });
  }

  // `blank` is any value; all its bits are replaced.
  __device__ T take(T blank) {
    uint64_t* next = words_;
    return move_words(blank, [&](uint32_t) {
      DeviceAtomic<uint64_t> word(*next++);
      uint64_t seen = 0;
      while (seen == 0) seen = word.load(cuda::memory_order_relaxed);
      word.store(0, cuda::memory_order_relaxed);
      return static_cast<uint32_t>(seen);
    });
  }

 private:
  static constexpr uint64_t kFull = uint64_t{1} << 32;
  uint64_t words_[ceil_div(sizeof(T), sizeof(uint32_t))];
};

// For an input of at most one tile, where a loop and the tests for mailboxes would take a twentieth of the time.
template <class T, class Op>
__global__ void __launch_bounds__(kMaxBlockThreads) reduce_lone_tile(const T* input, uint64_t n, T* output, Op op) {
  __shared__ BlockReduceStorage<T> storage;
  await_earlier_work();
  const T share = op(op.template identity<T>(), fold_tile(input, n, 0, op));
  const T total = reduce_across_warps(warp_reduce(share, op), op, storage);
  if (threadIdx.x == 0) *output = total;
}

// Requires gridDim.x <= blockDim.x, so that each mailbox has a thread.
template <class T, class Op>
__global__ void __launch_bounds__(kMaxBlockThreads)
    reduce_and_collect(const T* input, uint64_t n, T* output, Mailbox<T>* mailboxes, Op op) {
  __shared__ BlockReduceStorage<T> storage;
  const bool collector = blockIdx.x == gridDim.x - 1;
  await_earlier_work();
  T total = fold_tiles(input, n, op);
  if (collector && threadIdx.x < blockIdx.x) total = op(total, mailboxes[threadIdx.x].take(total));
  total = reduce_across_warps(warp_reduce(total, op), op, storage);
  if (threadIdx.x != 0) return;
  if (collector) {
    *output = total;
  } else {
    mailboxes[blockIdx.x].post(total);
  }
}

}  // namespace detail

// It owns nothing. Nothing else may write to its workspace for as long as it is used, and its calls must not overlap.
template <class T>
class Reducer {
 public:
  // Enough for any call with at most `n` elements and the same `config`.
  static uint64_t workspace_bytes(uint64_t n, std::optional<ReduceConfig> config = {}) {
    return kMailboxBytes + detail::plan_two_passes(kArguments, n, sizeof(T), config).workspace_bytes;
  }

  // Queues the clearing of the workspace on `stream`.
  explicit Reducer(Workspace workspace, cudaStream_t stream = nullptr) : workspace_(workspace) {
    detail::require_workspace(kArguments, workspace, kMailboxBytes);
    check_cuda(cudaMemsetAsync(workspace.data, 0, kMailboxBytes, stream), "Reducer");
  }

  // As the function reduce(), and as repeatable, though the two may round differently. It takes one launch unless
  // there are more blocks than threads in a block.
  template <class Op>
  void reduce(const T* input, uint64_t n, T* output, Op op, cudaStream_t stream = nullptr,
              std::optional<ReduceConfig> config = {}) const {
    const ReducePlan plan = detail::plan_two_passes(kArguments, n, sizeof(T), config);
    detail::require_reduce_pointers(kArguments, input, n, output);
    detail::require_workspace(kArguments, workspace_, kMailboxBytes + plan.workspace_bytes);
    if (n <= plan.block_threads * detail::kReduceVectorsPerThread * detail::Vector<T>::kSize) {
      return detail::launch_early("Reducer", detail::reduce_lone_tile<T, Op>, {1, plan.block_threads}, stream, input, n,
                                  output, op);
    }
    if (plan.blocks > plan.block_threads) {
      const Workspace rest{static_cast<char*>(workspace_.data) + kMailboxBytes, plan.workspace_bytes};
      return device::reduce(input, n, output, op, rest, stream, config);
    }
    detail::launch_early("Reducer", detail::reduce_and_collect<T, Op>, {plan.blocks, plan.block_threads}, stream, input,
                         n, output, static_cast<detail::Mailbox<T>*>(workspace_.data), op);
  }

 private:
  static constexpr detail::Arguments kArguments{"Reducer"};
  static constexpr uint64_t kMailboxBytes = detail::kMaxBlockThreads * sizeof(detail::Mailbox<T>);

  Workspace workspace_;
};

}  // namespace simtcheck::device
