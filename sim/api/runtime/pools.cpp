// Stream-ordered allocation.
#include "sim/api/allocations.h"
#include "sim/api/capture.h"
#include "sim/api/simulation.h"

namespace simtcheck::sim::runtime {
namespace {

Pool& current_pool() {
  auto* chosen = find_or_null<Pool>(context().current_pool);
  return chosen ? *chosen : default_pool();
}

void allocate_in_order(void** pointer, size_t size, Pool& pool, Stream& on) {
  given(pointer) = nullptr;
  if (size == 0) return;
  if (on.capturing) {
    const AllocateWork work = allocate_for_graph({.bytesize = size});
    on.submit(work);
    *pointer = work.as_given.dptr;
  } else {
    forbid_unsafe_call();
    on.submit(EmptyWork{});
    *pointer = allocate_from(pool, size);
  }
}

uint64_t& attribute_of(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  auto& attributes = find<Pool>(pool).attributes;
  require(attribute > 0 && static_cast<size_t>(attribute) < attributes.size());
  return attributes[attribute];
}

bool is_int(cudaMemPoolAttr attribute) { return attribute < cudaMemPoolAttrReleaseThreshold; }

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t on) {
  return api(__func__, [&] { allocate_in_order(pointer, size, current_pool(), stream(on)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t on) {
  return api(__func__, [&] { allocate_in_order(pointer, size, find<Pool>(pool), stream(on)); });
}

SIMTCHECK_EXPORT cudaError_t cudaFreeAsync(void* pointer, cudaStream_t on) {
  return api(__func__, [&] {
    if (!pointer) return;
    if (!note_of(pointer, {MemoryType::device, MemoryType::pinned}).pool) note_of(pointer, {MemoryType::device});
    release(pointer, stream(on));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
  return api(__func__, [&] {
    require_device(ordinal);
    given(pool) = default_pool().handle();
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int ordinal) {
  return api(__func__, [&] {
    require_device(ordinal);
    given(pool) = current_pool().handle();
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceSetMemPool(int ordinal, cudaMemPool_t pool) {
  return api(__func__, [&] {
    require_device(ordinal);
    context().current_pool = find<Pool>(pool).handle();
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolCreate(cudaMemPool_t* handle, const cudaMemPoolProps* properties) {
  return api(__func__, [&] {
    const cudaMemLocation location = given(properties).location;
    const bool on_device = location.type == cudaMemLocationTypeDevice;
    require(handle && properties->allocType == cudaMemAllocationTypePinned && (!on_device || location.id == 0));
    auto& pool = create<Pool>();
    pool.type = on_device ? MemoryType::device : MemoryType::pinned;
    pool.max_size = properties->maxSize;
    *handle = pool.handle();
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return api(__func__, [&] {
    require(pool != context().default_pool);
    destroy(find<Pool>(pool));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api(__func__, [&] {
    const uint64_t stored = attribute_of(pool, attribute);
    if (is_int(attribute)) {
      given(static_cast<int*>(value)) = static_cast<int>(stored);
    } else {
      given(static_cast<uint64_t*>(value)) = stored;
    }
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value) {
  return api(__func__, [&] {
    uint64_t& stored = attribute_of(pool, attribute);
    const uint64_t wanted = is_int(attribute) ? given(static_cast<int*>(value)) : given(static_cast<uint64_t*>(value));
    const bool is_high_mark = attribute == cudaMemPoolAttrReservedMemHigh || attribute == cudaMemPoolAttrUsedMemHigh;
    require(attribute <= cudaMemPoolAttrReleaseThreshold || (is_high_mark && wanted == 0));
    stored = wanted;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep) {
  return api(__func__, [&] {
    uint64_t& reserved = attribute_of(pool, cudaMemPoolAttrReservedMemCurrent);
    reserved = std::min(reserved, std::max<uint64_t>(keep, attribute_of(pool, cudaMemPoolAttrUsedMemCurrent)));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* grants, size_t count) {
  return api(__func__, [&] {
    find<Pool>(pool);
    for (const cudaMemAccessDesc& grant : given(grants, count)) require_device(grant.location.id);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool,
                                                  cudaMemLocation* location) {
  return api(__func__, [&] {
    find<Pool>(pool);
    require_device(given(location).id);
    given(flags) = cudaMemAccessFlagsProtReadWrite;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGraphMemTrim(int ordinal) {
  return api(__func__, [&] { require_device(ordinal); });
}

}  // namespace simtcheck::sim::runtime
