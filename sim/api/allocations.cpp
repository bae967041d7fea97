#include "sim/api/allocations.h"

#include "sim/api/capture.h"
#include "sim/api/h100.h"
#include "sim/api/simulation.h"
#include "sim/api/waiting.h"

namespace simtcheck::sim::runtime {

Pool& default_pool() {
  if (!context().default_pool) context().default_pool = create<Pool>().handle();
  return find<Pool>(context().default_pool);
}

void* allocate(uint64_t size, MemoryType type, AllocationNote note) {
  if (size == 0) return nullptr;
  require(size <= h100::kMemoryBytes, cudaErrorMemoryAllocation);
  const uint64_t address = device().allocate(size, type, current_call().site);
  require(address != 0, cudaErrorMemoryAllocation);
  note.size = size;
  context().allocations[address] = note;
  context().has_mapped_memory |= type != MemoryType::device;
  return pointer_to(address);
}

void* allocate_from(Pool& pool, uint64_t size) {
  constexpr uint64_t kChunk = 32 << 20;
  auto& counts = pool.attributes;
  uint64_t& used = counts[cudaMemPoolAttrUsedMemCurrent];
  require(pool.max_size == 0 || size <= pool.max_size - used, cudaErrorMemoryAllocation);
  void* pointer = allocate(size, pool.type, {.pool = pool.handle()});
  used += size;
  const auto raise = [&](cudaMemPoolAttr mark, uint64_t to) { counts[mark] = std::max(counts[mark], to); };
  raise(cudaMemPoolAttrUsedMemHigh, used);
  raise(cudaMemPoolAttrReservedMemCurrent, (used + kChunk - 1) / kChunk * kChunk);
  raise(cudaMemPoolAttrReservedMemHigh, counts[cudaMemPoolAttrReservedMemCurrent]);
  return pointer;
}

AllocateWork allocate_for_graph(cudaMemAllocNodeParams request) {
  request.dptr = allocate(request.bytesize, MemoryType::device, {.belongs_to_graph = true});
  return {request};
}

const AllocationNote& note_of(const void* pointer, std::initializer_list<MemoryType> types) {
  const auto note = context().allocations.find(address_of(pointer));
  const auto allocation = device().find_allocation(address_of(pointer));
  require(note != context().allocations.end() && allocation && std::ranges::count(types, allocation->type) != 0);
  return note->second;
}

void release(void* pointer, Stream& on) {
  const auto found = context().allocations.find(address_of(pointer));
  require(found != context().allocations.end());
  const AllocationNote note = found->second;
  if (on.capturing) {
    require(note.belongs_to_graph);
    return on.submit(FreeWork{pointer});
  }
  if (note.belongs_to_graph) return;  // The graph's next launch brings it back.
  on.submit_free(address_of(pointer));
  context().allocations.erase(found);
  if (auto* pool = find_or_null<Pool>(note.pool)) pool->attributes[cudaMemPoolAttrUsedMemCurrent] -= note.size;
}

void release(void* pointer, std::initializer_list<MemoryType> types) {
  forbid_unsafe_call();
  if (!pointer) return;
  if (const AllocationNote& note = note_of(pointer, types); !note.pool && !note.belongs_to_graph)
    wait_for(device().clock());
  if (!context().free_stream) context().free_stream = create_stream(cudaStreamNonBlocking).handle();
  Stream& own = stream(context().free_stream);
  release(pointer, own);
  wait_for(own.clock());
}

}  // namespace simtcheck::sim::runtime
