// Allocations of every type, and the pools of stream-ordered ones.
#pragma once

#include "sim/api/streams.h"

namespace simtcheck::sim::runtime {

// A pool only counts. Memory is never reused, so that a use after its free is always seen.
struct Pool : ObjectWith<cudaMemPool_t> {
  std::array<uint64_t, 9> attributes{0, 1, 1, 1};  // By cudaMemPoolAttr.
  uint64_t max_size = 0;
  MemoryType type = MemoryType::device;
};

Pool& default_pool();

// Null for no bytes.
void* allocate(uint64_t size, MemoryType type, AllocationNote note = {});
void* allocate_from(Pool& pool, uint64_t size);
AllocateWork allocate_for_graph(cudaMemAllocNodeParams request);

// `pointer` must be the start of an allocation of one of these types.
const AllocationNote& note_of(const void* pointer, std::initializer_list<MemoryType> types);
// Queues the free.
void release(void* pointer, Stream& on);
// Frees now, after waiting for the whole device unless the memory is a pool's.
void release(void* pointer, std::initializer_list<MemoryType> types);

}  // namespace simtcheck::sim::runtime
