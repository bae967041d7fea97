// Messages between peers, each of which is one block with an arena of a symmetric heap.
#pragma once

#include "simtcheck/device/detail/launch.cuh"
#include "simtcheck/device/detail/occupancy.cuh"
#include "simtcheck/device/symmetric_heap.h"

#if CUDART_VERSION < 12080
#error "simtcheck/device/peer_exchange.cuh needs CUDA 12.8 or later"
#endif

namespace simtcheck::device {

// Two offsets in every arena. The flag is 4 bytes that start as zero, and holds the round of the latest message.
struct Mailbox {
  uint64_t inbox;
  uint64_t flag;
};

// Writes `count` words into a peer's inbox, then raises its flag to `round`.
// Requires: every thread of a one-dimensional block calls, and the peer has finished with the previous message.
// Ordering: the barrier gathers the block's writes, and thread 0 releases them at device scope.
__device__ inline void send(const Arenas& arenas, Mailbox mailbox, unsigned to, const uint32_t* words, uint64_t count,
                            uint32_t round) {
  uint32_t* inbox = arenas.at<uint32_t>(to, mailbox.inbox);
  uint32_t* flag = arenas.at<uint32_t>(to, mailbox.flag);
  for (uint64_t i = threadIdx.x; i < count; i += blockDim.x) inbox[i] = words[i];
  __syncthreads();
  if (threadIdx.x == 0) __nv_atomic_store_n(flag, round, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
}

// Waits for the message of `round`, and returns it. Every thread of the block calls.
// Ordering: thread 0 acquires, and the barrier passes that on to the block.
__device__ inline const uint32_t* receive(const Arenas& arenas, Mailbox mailbox, unsigned self, uint32_t round) {
  uint32_t* flag = arenas.at<uint32_t>(self, mailbox.flag);
  if (threadIdx.x == 0) {
    while (__nv_atomic_load_n(flag, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE) != round) {
    }
  }
  __syncthreads();
  return arenas.at<uint32_t>(self, mailbox.inbox);
}

namespace detail {

template <unsigned Threads>
__global__ void __launch_bounds__(Threads)
    ring_kernel(Arenas arenas, uint64_t data, uint64_t count, Mailbox mailbox, uint32_t round) {
  const unsigned self = blockIdx.x;
  uint32_t* words = arenas.at<uint32_t>(self, data);
  send(arenas, mailbox, self + 1 < arenas.peers ? self + 1 : 0, words, count, round);
  const uint32_t* message = receive(arenas, mailbox, self, round);
  for (uint64_t i = threadIdx.x; i < count; i += Threads) words[i] = message[i];
}

template <class Heap>
uint64_t checked_words(const Heap& heap, uint64_t data, Mailbox mailbox, uint32_t round) {
  const Arguments arguments("ring_exchange");
  const uint64_t bytes = heap.size_of(data);
  arguments.require(bytes % sizeof(uint32_t) == 0, "data", data, "must hold whole 4-byte words");
  arguments.require(mailbox.inbox != data && heap.size_of(mailbox.inbox) >= bytes, "inbox", mailbox.inbox,
                    "must be another allocation, of at least ", bytes, " bytes");
  arguments.require(mailbox.flag != data && mailbox.flag != mailbox.inbox && heap.size_of(mailbox.flag) >= 4, "flag",
                    mailbox.flag, "must be a third allocation, of at least 4 bytes");
  arguments.require(round != 0, "round", round, "must not be what a fresh flag holds");
  return bytes / sizeof(uint32_t);
}

}  // namespace detail

// Moves the allocation at `data` one peer along the ring: peer p's words replace those of peer p + 1.
// Requires: `round` differs from what the flags hold. Count from 1, and the flags never need a reset.
// Progress: peers wait for each other, so the launch is cooperative.
// Refuses: offsets that are not three different allocations of enough bytes, round 0, and more peers than the device
//   can hold at once.
template <unsigned Threads = 128>
void ring_exchange(const SymmetricHeap& heap, uint64_t data, Mailbox mailbox, uint32_t round,
                   cudaStream_t stream = nullptr) {
  const detail::Arguments arguments("ring_exchange");
  uint64_t count = detail::checked_words(heap, data, mailbox, round);
  const auto kernel = detail::ring_kernel<Threads>;
  const unsigned resident = detail::resident_blocks("ring_exchange", kernel, Threads);
  Arenas arenas = heap.arenas();
  arguments.require(arenas.peers <= resident, "peers", arenas.peers, "must all be resident, and the device holds ",
                    resident);

  void* parameters[] = {&arenas, &data, &count, &mailbox, &round};
  detail::check_launch(cudaLaunchCooperativeKernel(kernel, arenas.peers, Threads, parameters, 0, stream),
                       "ring_exchange: launch");
}

}  // namespace simtcheck::device
