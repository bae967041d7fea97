// Device, pinned, registered and managed memory.
#include "sim/api/runtime/parameters.h"
#include "sim/host/allocations.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::api::runtime {
namespace {

void allocate_now(void** pointer, size_t size, MemoryType type, unsigned host_flags = 0) {
  given(pointer) = nullptr;
  *pointer = pointer_to(host::allocate_now(caller(), size, type, host_flags));
}

size_t allocate_rows(void** pointer, const host::Extent& extent) {
  const host::PaddedRows rows = host::pad_rows(extent);
  allocate_now(pointer, rows.size, MemoryType::device);
  return rows.pitch;
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaMalloc(void** pointer, size_t size) {
  return serve(__func__, [&] { allocate_now(pointer, size, MemoryType::device); });
}

SIMTCHECK_EXPORT cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return serve(__func__, [&] {
    check_attachment(flags);
    allocate_now(pointer, size, MemoryType::managed);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return serve(__func__, [&] {
    given(pitch) = 0;
    *pitch = allocate_rows(pointer, {width, height});
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  return serve(__func__, [&] {
    given(box) = {nullptr, 0, extent.width, extent.height};
    box->pitch = allocate_rows(&box->ptr, extent_of(extent));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMallocHost(void** pointer, size_t size) {
  return serve(__func__, [&] { allocate_now(pointer, size, MemoryType::pinned); });
}

SIMTCHECK_EXPORT cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return serve(__func__, [&] {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    allocate_now(pointer, size, MemoryType::pinned, flags);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFree(void* pointer) {
  return serve(__func__, [&] {
    host::free_now(caller(), address_of(pointer), {MemoryType::device, MemoryType::managed});
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFreeHost(void* pointer) {
  return serve(__func__, [&] { host::free_now(caller(), address_of(pointer), {MemoryType::pinned}); });
}

SIMTCHECK_EXPORT cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return serve(__func__, [&] {
    require(flags < 2 * cudaHostRegisterReadOnly);
    host::register_host_memory(caller(), pointer, size, flags);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaHostUnregister(void* pointer) {
  return serve(__func__, [&] { host::unregister_host_memory(caller(), pointer); });
}

SIMTCHECK_EXPORT cudaError_t cudaHostGetDevicePointer(void** alias, void* pointer, unsigned flags) {
  return serve(__func__, [&] {
    require(flags == 0);
    host::host_allocation(process(), address_of(pointer));
    given(alias) = pointer;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return serve(__func__,
               [&] { given(flags) = host::host_flags(process(), address_of(pointer)) | cudaHostAllocMapped; });
}

SIMTCHECK_EXPORT cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return serve(__func__, [&] {
    // Field by field, as CUDA 12's struct is shorter than 13's.
    const auto allocation = process().system().find_allocation(address_of(pointer));
    const bool on_device = allocation && allocation->type == MemoryType::device;
    const bool managed = allocation && allocation->type == MemoryType::managed;
    given(attributes).type = allocation ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
    if (on_device || managed) attributes->type = managed ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
    attributes->device = allocation ? host::device_of(caller(), *allocation).ordinal : cudaInvalidDeviceId;
    attributes->devicePointer = allocation ? const_cast<void*>(pointer) : nullptr;
    attributes->hostPointer = on_device ? nullptr : const_cast<void*>(pointer);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return serve(__func__, [&] {
    set_if_given(free, host::free_bytes(context().device));
    set_if_given(total, host::h100::kMemoryBytes);
  });
}

}  // namespace simtcheck::sim::api::runtime
