// The ring exchange, with one peer on each device.
#pragma once

#include "simtcheck/device/detail/launch.cuh"
#include "simtcheck/device/device_heap.h"
#include "simtcheck/device/peer_exchange.cuh"

namespace simtcheck::device {
namespace detail {

struct Slot {
  uint32_t* inbox;
  uint32_t* flag;
};

// Ordering: as in send and receive, but device scope does not reach another device, and system scope does.
template <unsigned Threads>
__global__ void __launch_bounds__(Threads)
    device_ring_kernel(uint32_t* words, uint64_t count, Slot own, Slot next, uint32_t round) {
  for (uint64_t i = threadIdx.x; i < count; i += Threads) next.inbox[i] = words[i];
  __syncthreads();
  if (threadIdx.x == 0) {
    __nv_atomic_store_n(next.flag, round, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_SYSTEM);
    while (__nv_atomic_load_n(own.flag, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_SYSTEM) != round) {
    }
  }
  __syncthreads();
  for (uint64_t i = threadIdx.x; i < count; i += Threads) words[i] = own.inbox[i];
}

}  // namespace detail

// Moves the allocation at `data` one device along the ring, in each peer's own stream. It requires and refuses what the
// form for one device does.
template <unsigned Threads = 128>
void ring_exchange(const DeviceHeap& heap, uint64_t data, Mailbox mailbox, uint32_t round) {
  const uint64_t count = detail::checked_words(heap, data, mailbox, round);
  const auto next = [&](unsigned peer) { return (peer + 1) % heap.peers(); };
  const auto slot = [&](unsigned peer) {
    return detail::Slot{heap.at<uint32_t>(peer, mailbox.inbox), heap.at<uint32_t>(peer, mailbox.flag)};
  };
  // A peer may still be reading its last message. All these waits come first, as no kernel ends until all have begun.
  for (unsigned peer = 0; peer < heap.peers(); ++peer) heap.order_after(peer, next(peer));
  for (unsigned peer = 0; peer < heap.peers(); ++peer) {
    const detail::CurrentDevice current(peer);
    detail::launch("ring_exchange: launch", detail::device_ring_kernel<Threads>, {1, Threads}, heap.stream(peer),
                   heap.at<uint32_t>(peer, data), count, slot(peer), slot(next(peer)), round);
  }
}

}  // namespace simtcheck::device
