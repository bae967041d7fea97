// Stream-ordered allocation.
#include "sim/host/pools.h"

#include "sim/api/runtime/parameters.h"
#include "sim/host/allocations.h"

namespace simtcheck::sim::api::runtime {
namespace {

using host::Pool;

void allocate_in_order(void** pointer, size_t size, Pool& pool, host::Stream& on) {
  given(pointer) = nullptr;
  *pointer = pointer_to(pool.allocate(caller(), size, on));
}

uint64_t& high_mark(int ordinal, cudaGraphMemAttributeType attribute) {
  require(attribute == cudaGraphMemAttrUsedMemHigh || attribute == cudaGraphMemAttrReservedMemHigh);
  return device(ordinal).most_graph_bytes[attribute == cudaGraphMemAttrUsedMemHigh ? 0 : 1];
}

bool is_int(Pool::Attribute attribute) { return attribute < Pool::Attribute::release_threshold; }

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaMallocAsync(void** pointer, size_t size, cudaStream_t on) {
  return serve(__func__, [&] {
    host::Stream& order = stream(on);
    allocate_in_order(pointer, size, host::current_pool(order.context.device), order);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t size, cudaMemPool_t pool, cudaStream_t on) {
  return serve(__func__, [&] {
    host::Stream& order = stream(on);
    allocate_in_order(pointer, size, find<Pool>(pool), order);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFreeAsync(void* pointer, cudaStream_t on) {
  return serve(__func__, [&] { host::free_in_order(caller(), address_of(pointer), handle_of(on)); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int ordinal) {
  return serve(__func__, [&] { given(pool) = lend(host::default_pool(device(ordinal))); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int ordinal) {
  return serve(__func__, [&] { given(pool) = lend(host::current_pool(device(ordinal))); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceSetMemPool(int ordinal, cudaMemPool_t pool) {
  return serve(__func__, [&] {
    host::Device& chosen = device(ordinal);
    chosen.current_pool = find<Pool>(pool).handle();
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolCreate(cudaMemPool_t* handle, const cudaMemPoolProps* properties) {
  return serve(__func__, [&] {
    const cudaMemLocation location = given(properties).location;
    const bool on_device = location.type == cudaMemLocationTypeDevice;
    require(handle && properties->allocType == cudaMemAllocationTypePinned);
    require(!on_device || process().has_device(location.id));
    host::Context& owner = on_device ? device(location.id).primary : context();
    *handle = lend(owner.create<Pool>(on_device ? MemoryType::device : MemoryType::pinned, properties->maxSize));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  return serve(__func__, [&] { host::destroy(find<Pool>(pool)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr number, void* value) {
  return serve(__func__, [&] {
    const Pool::Attribute attribute = pool_attribute_of(number);
    const uint64_t stored = find<Pool>(pool).get(attribute);
    if (is_int(attribute)) {
      given(static_cast<int*>(value)) = static_cast<int>(stored);
    } else {
      given(static_cast<uint64_t*>(value)) = stored;
    }
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr number, void* value) {
  return serve(__func__, [&] {
    Pool& changed = find<Pool>(pool);
    const Pool::Attribute attribute = pool_attribute_of(number);
    const uint64_t wanted = is_int(attribute) ? given(static_cast<int*>(value)) : given(static_cast<uint64_t*>(value));
    changed.set(attribute, wanted);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t keep) {
  return serve(__func__, [&] { find<Pool>(pool).trim_to(keep); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolSetAccess(cudaMemPool_t pool, const cudaMemAccessDesc* grants, size_t count) {
  return serve(__func__, [&] {
    uint32_t& granted = find<Pool>(pool).granted;
    for (const cudaMemAccessDesc& grant : given(grants, count)) granted = apply_grant(granted, grant);
    host::update_viewers(process());
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemPoolGetAccess(cudaMemAccessFlags* flags, cudaMemPool_t pool,
                                                  cudaMemLocation* location) {
  return serve(__func__, [&] {
    const Pool& asked = find<Pool>(pool);
    const bool may = ((asked.granted | asked.context.device.bit()) & device(given(location).id).bit()) != 0;
    given(flags) = may ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGraphMemTrim(int ordinal) {
  return serve(__func__, [&] { host::trim_graph_memory(device(ordinal)); });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceGetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType attribute,
                                                            void* value) {
  return serve(__func__, [&] {
    const bool is_current =
        attribute == cudaGraphMemAttrUsedMemCurrent || attribute == cudaGraphMemAttrReservedMemCurrent;
    given(static_cast<uint64_t*>(value)) = is_current ? device(ordinal).graph_bytes : high_mark(ordinal, attribute);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDeviceSetGraphMemAttribute(int ordinal, cudaGraphMemAttributeType attribute,
                                                            void* value) {
  return serve(__func__, [&] {
    require(given(static_cast<uint64_t*>(value)) == 0);
    high_mark(ordinal, attribute) = 0;
  });
}

}  // namespace simtcheck::sim::api::runtime
