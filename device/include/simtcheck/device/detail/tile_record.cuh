// What a tile tells later tiles. Its state only rises, and all-zero bytes are an empty record.
#pragma once

#include <cstdint>
#include <cuda/std/bit>

#include "simtcheck/device/detail/atomic.cuh"
#include "simtcheck/device/reduce_plan.h"

namespace simtcheck::device::detail {

enum class TileState : uint32_t {
  empty,
  local,      // The value is this tile's total. Any block may post it.
  inclusive,  // The value is the total of this tile and all before it. Only the tile's own block posts it.
};

template <class T>
struct TileStatus {
  TileState state;
  T value;
};

template <class T, unsigned kBytes = sizeof(T)>
struct TileRecord;

// State and value share one word, so relaxed accesses are enough.
template <class T>
struct TileRecord<T, 4> {
  uint64_t word;

  __device__ TileStatus<T> read() { return unpack(DeviceAtomic<uint64_t>(word).load(cuda::memory_order_relaxed)); }

  __device__ void post(TileState state, T value) {
    DeviceAtomic<uint64_t>(word).store(pack(state, value), cuda::memory_order_relaxed);
  }

  // Posts another block's total, unless the record has been filled meanwhile.
  __device__ void offer_local(T value) {
    uint64_t empty = 0;
    DeviceAtomic<uint64_t>(word).compare_exchange_strong(empty, pack(TileState::local, value),
                                                         cuda::memory_order_relaxed);
  }

  // For a copy that nobody is writing.
  TileStatus<T> settled() const { return unpack(word); }

 private:
  __device__ static uint64_t pack(TileState state, T value) {
    return static_cast<uint64_t>(state) << 32 | cuda::std::bit_cast<uint32_t>(value);
  }

  __host__ __device__ static TileStatus<T> unpack(uint64_t bits) {
    return {static_cast<TileState>(bits >> 32), cuda::std::bit_cast<T>(static_cast<uint32_t>(bits))};
  }
};

// A writer fills the state's slot and then releases the state; readers acquire it. The local slot is atomic because
// several blocks may write it, all with the same bits.
template <class T>
struct TileRecord<T, 8> {
  TileState state;
  uint64_t local;
  uint64_t inclusive;

  __device__ TileStatus<T> read() {
    const TileState seen = DeviceAtomic<TileState>(state).load(cuda::memory_order_acquire);
    uint64_t bits = 0;
    if (seen == TileState::local) bits = DeviceAtomic<uint64_t>(local).load(cuda::memory_order_relaxed);
    if (seen == TileState::inclusive) bits = inclusive;
    return {seen, cuda::std::bit_cast<T>(bits)};
  }

  __device__ void post(TileState next, T value) {
    if (next == TileState::local) {
      fill_local(value);
    } else {
      inclusive = cuda::std::bit_cast<uint64_t>(value);
    }
    DeviceAtomic<TileState>(state).store(next, cuda::memory_order_release);
  }

  __device__ void offer_local(T value) {
    fill_local(value);
    TileState empty = TileState::empty;
    DeviceAtomic<TileState>(state).compare_exchange_strong(empty, TileState::local, cuda::memory_order_release,
                                                           cuda::memory_order_relaxed);
  }

  TileStatus<T> settled() const {
    return {state, cuda::std::bit_cast<T>(state == TileState::inclusive ? inclusive : local)};
  }

 private:
  __device__ void fill_local(T value) {
    DeviceAtomic<uint64_t>(local).store(cuda::std::bit_cast<uint64_t>(value), cuda::memory_order_relaxed);
  }
};

}  // namespace simtcheck::device::detail
