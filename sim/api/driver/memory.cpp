// Allocating memory, and asking about pointers.
#include <cstring>

#include "sim/api/driver/driver.h"
#include "sim/host/allocations.h"

namespace simtcheck::sim::api::driver {
namespace {

// Memory that CUDA does not know of gets 0 for all.
void describe(CUpointer_attribute attribute, void* data, uint64_t address) {
  const auto allocation = process().system().find_allocation(address);
  const host::AllocationNote* note = host::note_at(process(), address);
  const AllocationInfo info = allocation.value_or(AllocationInfo{});
  const bool is_hosts = info.type == MemoryType::pinned || info.type == MemoryType::registered;
  const auto put = [&]<class T>(T value) { given(static_cast<T*>(data)) = allocation ? value : static_cast<T>(0); };
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return put(note && note->pool == Handle::none ? note->context->handle() : Handle::none);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      return put(is_hosts ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
      return put(address);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return put(info.type != MemoryType::device ? address : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return put(info.type == MemoryType::managed ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      given(static_cast<int*>(data)) = allocation ? host::device_of(caller(), info).ordinal : CU_DEVICE_INVALID;
      return;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
      return put(info.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
      return put(info.size);
    case CU_POINTER_ATTRIBUTE_MAPPED:
      return put(1);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return put(note ? note->pool : Handle::none);
    default:
      caller().refuse("pointer attribute " + std::to_string(attribute) + " is not supported");
  }
}

}  // namespace

SIMTCHECK_EXPORT CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t size) {
  return serve(__func__, [&] {
    context();
    require(address && size != 0);
    *address = host::allocate_now(caller(), size, MemoryType::device);
  });
}

SIMTCHECK_EXPORT CUresult cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  return serve(__func__, [&] {
    const auto allocation = process().system().find_allocation(address);
    require(allocation.has_value(), Error::name_not_found);
    set_if_given(base, allocation->address);
    set_if_given(size, allocation->size);
  });
}

SIMTCHECK_EXPORT CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  return serve(__func__, [&] {
    require(process().system().find_allocation(address).has_value());
    describe(attribute, data, address);
  });
}

SIMTCHECK_EXPORT CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data,
                                                 CUdeviceptr address) {
  return serve(__func__, [&] {
    require(attributes && data);
    for (unsigned i = 0; i < count; ++i) describe(attributes[i], data[i], address);
  });
}

}  // namespace simtcheck::sim::api::driver
