// Reserving addresses, and mapping memory on to them.
#include "sim/api/driver/driver.h"
#include "sim/api/images.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::api::driver {
namespace {

host::VirtualMemory& memory() { return process().virtual_memory; }

host::Device& device_at(const CUmemLocation& location) {
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) caller().refuse("virtual memory on the host is not supported");
  return device(location.id);
}

}  // namespace

SIMTCHECK_EXPORT CUresult cuMemGetAllocationGranularity(size_t* size, const CUmemAllocationProp* kind,
                                                        CUmemAllocationGranularity_flags) {
  return serve(__func__, [&] {
    given(kind);
    given(size) = host::h100::kMappingGranularity;
  });
}

SIMTCHECK_EXPORT CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t alignment, CUdeviceptr wanted,
                                              unsigned long long flags) {
  return serve(__func__, [&] {
    require(address && flags == 0);
    *address = memory().reserve(size, alignment, wanted);
  });
}

SIMTCHECK_EXPORT CUresult cuMemAddressFree(CUdeviceptr address, size_t size) {
  return serve(__func__, [&] { memory().free(address, size); });
}

SIMTCHECK_EXPORT CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t size,
                                      const CUmemAllocationProp* kind, unsigned long long flags) {
  return serve(__func__, [&] {
    require(handle && given(kind).type == CU_MEM_ALLOCATION_TYPE_PINNED && flags == 0);
    *handle = memory().create(caller(), {size, device_at(kind->location).ordinal, bytes_of(*kind)});
  });
}

SIMTCHECK_EXPORT CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return serve(__func__, [&] { memory().release(caller(), handle); });
}

SIMTCHECK_EXPORT CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle* handle, void* pointer) {
  return serve(__func__, [&] {
    host::PhysicalMemory& mapped = given(memory().behind(address_of(pointer)));
    given(handle) = mapped.address;
    ++mapped.handles;
  });
}

SIMTCHECK_EXPORT CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp* kind,
                                                                 CUmemGenericAllocationHandle handle) {
  return serve(__func__, [&] { read_back(kind, memory().find(handle).as_given); });
}

SIMTCHECK_EXPORT CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                                   unsigned long long flags) {
  return serve(__func__, [&] {
    require(flags == 0);
    memory().map(address, size, offset, handle);
  });
}

SIMTCHECK_EXPORT CUresult cuMemUnmap(CUdeviceptr address, size_t size) {
  return serve(__func__, [&] { memory().unmap(caller(), address, size); });
}

SIMTCHECK_EXPORT CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc* grants,
                                         size_t count) {
  return serve(__func__, [&] {
    for (const auto& [location, flags] : given(grants, count))
      memory().set_access(address, size, device_at(location).bit(), flags != CU_MEM_ACCESS_FLAGS_PROT_NONE,
                          flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  });
}

SIMTCHECK_EXPORT CUresult cuMemGetAccess(unsigned long long* flags, const CUmemLocation* location,
                                         CUdeviceptr address) {
  return serve(__func__, [&] {
    const Mapping& mapping = given(process().system().find_mapping(address));
    const uint32_t bit = device_at(given(location)).bit();
    given(flags) = (mapping.readers & bit) != 0 ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_NONE;
    if ((mapping.writers & bit) != 0) *flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  });
}

}  // namespace simtcheck::sim::api::driver
