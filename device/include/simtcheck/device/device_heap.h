// A symmetric heap with one peer on each device. Plain C++.
#pragma once

#include <memory>
#include <type_traits>
#include <vector>

#include "simtcheck/device/symmetric_heap.h"

namespace simtcheck::device {

namespace detail {

// Makes a device current for as long as it lives.
class CurrentDevice {
 public:
  explicit CurrentDevice(unsigned device) {
    check_cuda(cudaGetDevice(&before_), "cudaGetDevice");
    check_cuda(cudaSetDevice(static_cast<int>(device)), "cudaSetDevice");
  }
  CurrentDevice(const CurrentDevice&) = delete;
  ~CurrentDevice() { cudaSetDevice(before_); }

 private:
  int before_ = 0;
};

template <auto Destroy>
struct Destroys {
  void operator()(auto* handle) const { Destroy(handle); }
};

template <class Handle, auto Destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroys<Destroy>>;

// One device's part of a heap. It is made with that device current.
struct PeerDevice {
  explicit PeerDevice(uint64_t bytes) {
    void* made = nullptr;
    check_cuda(cudaMalloc(&made, bytes), "DeviceHeap: allocate");
    storage.reset(made);
    cudaStream_t queue = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&queue, cudaStreamNonBlocking), "DeviceHeap: stream");
    stream.reset(queue);
    cudaEvent_t mark = nullptr;
    check_cuda(cudaEventCreateWithFlags(&mark, cudaEventDisableTiming), "DeviceHeap: event");
    event.reset(mark);
  }

  Owned<void*, cudaFree> storage;
  Owned<cudaStream_t, cudaStreamDestroy> stream;
  Owned<cudaEvent_t, cudaEventDestroy> event;
};

}  // namespace detail

// Peer p is device p. Each has an arena, which every other may use, and a stream. Offsets are a SymmetricHeap's.
class DeviceHeap {
 public:
  using Offset = SymmetricHeap::Offset;

  // Refuses: no peers, more peers than devices, and devices that cannot reach each other.
  DeviceHeap(unsigned peers, uint64_t arena_bytes)
      : devices_(connect(peers, SymmetricHeap::storage_bytes(1, arena_bytes))),
        books_(devices_[0].storage.get(), SymmetricHeap::storage_bytes(1, arena_bytes), 1, arena_bytes) {}

  unsigned peers() const { return devices_.size(); }
  cudaStream_t stream(unsigned peer) const { return devices_.at(peer).stream.get(); }

  template <class T = std::byte>
  T* at(unsigned peer, uint64_t offset) const {
    auto* storage = static_cast<std::byte*>(devices_.at(peer).storage.get());
    return reinterpret_cast<T*>(storage + -reinterpret_cast<uintptr_t>(storage) % SymmetricHeap::kArenaAlignment +
                                offset);
  }

  Offset allocate(uint64_t bytes, uint64_t alignment = SymmetricHeap::kMinAlignment) {
    return books_.allocate(bytes, alignment);
  }

  // Each arena is cleared in its own peer's stream.
  Offset allocate_zeroed(uint64_t bytes, uint64_t alignment = SymmetricHeap::kMinAlignment) {
    const Offset offset = allocate(bytes, alignment);
    for (unsigned peer = 0; offset && peer < peers(); ++peer) {
      const detail::CurrentDevice current(peer);
      check_cuda(cudaMemsetAsync(at(peer, *offset), 0, bytes, stream(peer)), "DeviceHeap: zero");
    }
    return offset;
  }

  void free(Offset offset) { books_.free(offset); }
  uint64_t size_of(Offset offset) const { return books_.size_of(offset); }

  // What is queued for `peer` from now on comes after all that is queued for `other` so far.
  void order_after(unsigned peer, unsigned other) const {
    cudaEvent_t event = devices_.at(other).event.get();
    check_cuda(cudaEventRecord(event, stream(other)), "DeviceHeap: record");
    check_cuda(cudaStreamWaitEvent(stream(peer), event), "DeviceHeap: wait");
  }

 private:
  static std::vector<detail::PeerDevice> connect(unsigned peers, uint64_t bytes) {
    const detail::Arguments arguments("DeviceHeap");
    int count = 0;
    check_cuda(cudaGetDeviceCount(&count), "cudaGetDeviceCount");
    arguments.require_between("peers", peers, 1, count);
    std::vector<detail::PeerDevice> devices;
    for (int self = 0; self < static_cast<int>(peers); ++self) {
      const detail::CurrentDevice current(self);
      devices.emplace_back(bytes);
      for (int other = 0; other < static_cast<int>(peers); ++other) {
        if (other == self) continue;
        const cudaError_t status = cudaDeviceEnablePeerAccess(other, 0);
        if (status != cudaSuccess) cudaGetLastError();
        arguments.require(status == cudaSuccess || status == cudaErrorPeerAccessAlreadyEnabled, "peers", peers,
                          "must reach each other, and device ", self, " cannot reach ", other);
      }
    }
    return devices;
  }

  std::vector<detail::PeerDevice> devices_;
  SymmetricHeap books_;
};

}  // namespace simtcheck::device
