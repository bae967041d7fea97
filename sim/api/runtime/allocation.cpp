// Device, pinned, registered and managed memory.
#include "sim/api/allocations.h"
#include "sim/api/capture.h"
#include "sim/api/h100.h"
#include "sim/api/runtime/versioned.h"
#include "sim/api/simulation.h"

namespace simtcheck::sim::runtime {
namespace {

void allocate_now(void** pointer, size_t size, MemoryType type, unsigned host_flags = 0) {
  given(pointer) = nullptr;
  forbid_unsafe_call();
  *pointer = allocate(size, type, {.host_flags = host_flags});
}

size_t allocate_rows(void** pointer, size_t width, size_t height, size_t depth) {
  size_t rows = 0;
  size_t size = 0;
  require(width <= INT32_MAX && !__builtin_mul_overflow(height, depth, &rows));
  const size_t pitch = (width + h100::kPitchAlignment - 1) / h100::kPitchAlignment * h100::kPitchAlignment;
  require(!__builtin_mul_overflow(pitch, rows, &size));
  allocate_now(pointer, size, MemoryType::device);
  return size == 0 ? 0 : pitch;
}

AllocationInfo host_allocation(const void* pointer) {
  const auto allocation = device().find_allocation(address_of(pointer));
  require(allocation && allocation->type != MemoryType::device);
  return *allocation;
}

// Managed memory never moves here, so a hint about it is checked and no more.
void check_hint(const void* pointer, size_t size, cudaMemLocation location) {
  const AllocationInfo allocation = host_allocation(pointer);
  require(allocation.type == MemoryType::managed && size <= allocation.address + allocation.size - address_of(pointer));
  if (location.type == cudaMemLocationTypeDevice) require_device(location.id);
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaMalloc(void** pointer, size_t size) {
  return api(__func__, [&] { allocate_now(pointer, size, MemoryType::device); });
}

SIMTCHECK_EXPORT cudaError_t cudaMallocManaged(void** pointer, size_t size, unsigned flags) {
  return api(__func__, [&] {
    require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
    allocate_now(pointer, size, MemoryType::managed);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return api(__func__, [&] {
    given(pitch) = 0;
    *pitch = allocate_rows(pointer, width, height, 1);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  return api(__func__, [&] {
    given(box) = {nullptr, 0, extent.width, extent.height};
    box->pitch = allocate_rows(&box->ptr, extent.width, extent.height, extent.depth);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMallocHost(void** pointer, size_t size) {
  return api(__func__, [&] { allocate_now(pointer, size, MemoryType::pinned); });
}

SIMTCHECK_EXPORT cudaError_t cudaHostAlloc(void** pointer, size_t size, unsigned flags) {
  return api(__func__, [&] {
    require(flags <= (cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined));
    allocate_now(pointer, size, MemoryType::pinned, flags);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFree(void* pointer) {
  return api(__func__, [&] { release(pointer, {MemoryType::device, MemoryType::managed}); });
}

SIMTCHECK_EXPORT cudaError_t cudaFreeHost(void* pointer) {
  return api(__func__, [&] { release(pointer, {MemoryType::pinned}); });
}

SIMTCHECK_EXPORT cudaError_t cudaHostRegister(void* pointer, size_t size, unsigned flags) {
  return api(__func__, [&] {
    const uint64_t address = address_of(pointer);
    require(pointer && size > 0 && size <= h100::kMemoryBytes && flags < 2 * cudaHostRegisterReadOnly);
    forbid_unsafe_call();
    if (const auto inside = device().find_allocation(address))
      return inside->type == MemoryType::registered ? cudaErrorHostMemoryAlreadyRegistered : cudaErrorInvalidValue;
    const auto next = context().allocations.upper_bound(address);
    if (next != context().allocations.end() && next->first - address < size)
      return cudaErrorHostMemoryAlreadyRegistered;
    device().adopt(pointer, size, current_call().site);
    context().allocations[address] = {size, flags};
    context().has_mapped_memory = true;
    return cudaSuccess;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaHostUnregister(void* pointer) {
  return api(__func__, [&] {
    require(pointer != nullptr);
    require(device().find_allocation(address_of(pointer)).has_value(), cudaErrorHostMemoryNotRegistered);
    release(pointer, {MemoryType::registered});
  });
}

SIMTCHECK_EXPORT cudaError_t cudaHostGetDevicePointer(void** alias, void* pointer, unsigned flags) {
  return api(__func__, [&] {
    require(flags == 0);
    host_allocation(pointer);
    given(alias) = pointer;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaHostGetFlags(unsigned* flags, void* pointer) {
  return api(__func__, [&] {
    const void* start = pointer_to(host_allocation(pointer).address);
    given(flags) = note_of(start, {MemoryType::pinned, MemoryType::registered}).host_flags | cudaHostAllocMapped;
  });
}

SIMTCHECK_EXPORT cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api(__func__, [&] {
    // Field by field, as CUDA 12's struct is shorter than 13's.
    const auto allocation = device().find_allocation(address_of(pointer));
    const bool on_device = allocation && allocation->type == MemoryType::device;
    const bool managed = allocation && allocation->type == MemoryType::managed;
    given(attributes).type = allocation ? cudaMemoryTypeHost : cudaMemoryTypeUnregistered;
    if (on_device || managed) attributes->type = managed ? cudaMemoryTypeManaged : cudaMemoryTypeDevice;
    attributes->device = allocation ? 0 : cudaInvalidDeviceId;
    attributes->devicePointer = allocation ? const_cast<void*>(pointer) : nullptr;
    attributes->hostPointer = on_device ? nullptr : const_cast<void*>(pointer);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return api(__func__, [&] {
    set_if_given(free, h100::kMemoryBytes - std::min(device().allocated_bytes(), h100::kMemoryBytes));
    set_if_given(total, h100::kMemoryBytes);
  });
}

cudaError_t prefetch(const void* pointer, size_t size, cudaMemLocation to, unsigned flags, cudaStream_t on) {
  return api("cudaMemPrefetchAsync", [&] {
    require(flags == 0);
    check_hint(pointer, size, to);
    stream(on).submit(EmptyWork{});
  });
}

cudaError_t advise(const void* pointer, size_t size, cudaMemoryAdvise advice, cudaMemLocation location) {
  return api("cudaMemAdvise", [&] {
    require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
    const bool has_location = advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
    check_hint(pointer, size, has_location ? location : cudaMemLocation{});
  });
}

SIMTCHECK_EXPORT cudaError_t cudaStreamAttachMemAsync(cudaStream_t on, void* pointer, size_t size, unsigned) {
  return api(__func__, [&] {
    check_hint(pointer, size, {});
    forbid_capture_of(stream(on));
  });
}

}  // namespace simtcheck::sim::runtime
