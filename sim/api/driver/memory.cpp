// Allocating, copying and setting memory.
#include "sim/api/driver/driver.h"
#include "sim/host/allocations.h"
#include "sim/host/copies.h"

namespace simtcheck::sim::api::driver {
namespace {

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  return serve(__func__, [&] {
    check_attachment(flags);
    given(address) = 0;
    *address = host::allocate_now(caller(), size, MemoryType::managed);
  });
}

CUresult cuMemAllocHost(void** pointer, size_t size) {
  return serve(__func__, [&] {
    given(pointer) = nullptr;
    *pointer = pointer_to(host::allocate_now(caller(), size, MemoryType::pinned));
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return serve("cudaFree", [&] { host::free_now(caller(), address, {MemoryType::device, MemoryType::managed}); });
}

CUresult cuMemFreeHost(void* pointer) {
  return serve("cudaFreeHost", [&] { host::free_now(caller(), address_of(pointer), {MemoryType::pinned}); });
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream on) {
  return serve("cudaMemcpyAsync", [&] {
    host::CopyWork work = host::copy_work(process(), to, from, size, host::Direction::inferred);
    host::copy(caller(), std::move(work), host::Mode::async, handle_of(on));
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream on) {
  return serve("cudaMemsetAsync", [&] {
    host::fill(caller(), {to, size}, value, {size}, host::Mode::async, handle_of(on));
  });
}

}  // namespace

EntryPoints memory_functions() {
  return {
      SIMTCHECK_ENTRY_POINT(cuMemAllocManaged), SIMTCHECK_ENTRY_POINT(cuMemAllocHost),
      SIMTCHECK_ENTRY_POINT(cuMemFree),         SIMTCHECK_ENTRY_POINT(cuMemFreeHost),
      SIMTCHECK_ENTRY_POINT(cuMemcpyAsync),     SIMTCHECK_ENTRY_POINT(cuMemsetD8Async),
  };
}

}  // namespace simtcheck::sim::api::driver
