// The calls that nvcc's own glue makes. Registering only takes note: nothing is read until it is used.
#include <array>

#include "sim/api/runtime/runtime.h"

namespace simtcheck::sim::api::runtime {
namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared = 0;
  cudaStream_t stream = nullptr;
};

// The arguments of one launch may hold another.
thread_local std::array<Configuration, 64> configurations;
thread_local size_t pushed = 0;

host::Library& library_of(void** handle) { return *reinterpret_cast<host::Library*>(handle); }

}  // namespace

SIMTCHECK_EXPORT void** __cudaRegisterFatBinary(void* wrapper) {
  const host::CallLock lock(caller());
  return reinterpret_cast<void**>(&process().registry.add_fat_binary(wrapper));
}

SIMTCHECK_EXPORT void __cudaUnregisterFatBinary(void** handle) {
  const host::CallLock lock(caller());
  process().registry.remove(library_of(handle));
}

SIMTCHECK_EXPORT void __cudaRegisterFunction(void** handle, const char* host_stub, char*, const char* name, int, uint3*,
                                             uint3*, dim3*, dim3*, int*) {
  const host::CallLock lock(caller());
  process().registry.add_function(library_of(handle), host_stub, name);
}

SIMTCHECK_EXPORT void __cudaRegisterVar(void** handle, char* host_shadow, char*, const char* name, int, size_t, int,
                                        int) {
  const host::CallLock lock(caller());
  process().registry.add_variable(library_of(handle), host_shadow, name);
}

SIMTCHECK_EXPORT void __cudaRegisterManagedVar(void** handle, void** host_pointer, char*, const char* name, int, size_t,
                                               int, int) {
  const host::CallLock lock(caller());
  process().registry.add_managed_variable(library_of(handle), host_pointer, name);
}

// These three tell us nothing that we need.
SIMTCHECK_EXPORT void __cudaRegisterFatBinaryEnd(void**) {}
SIMTCHECK_EXPORT void __cudaRegisterHostVar() {}
SIMTCHECK_EXPORT void __cudaRegisterUnifiedTable() {}

// Called before the host first touches a __managed__ variable. Returns true on success.
SIMTCHECK_EXPORT char __cudaInitModule(void** handle) {
  if (handle && library_of(handle).loaded) return 1;
  const auto load = [&] { process().registry.library(handle).program("__managed__ variables"); };
  return static_cast<char>(serve_always(__func__, load) == cudaSuccess);
}

SIMTCHECK_EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  // An argument that throws leaves its entry behind, so the stack is a ring.
  configurations[pushed++ % configurations.size()] = {grid, block, shared, stream};
  return 0;
}

SIMTCHECK_EXPORT cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, void* stream) {
  if (pushed == 0) return finish(Error::missing_configuration);
  const Configuration& top = configurations[--pushed % configurations.size()];
  *grid = top.grid;
  *block = top.block;
  *shared = top.shared;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  caller().launches_with_chevrons = true;
  return cudaSuccess;
}

SIMTCHECK_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_stub) {
  // The glue asks only once, and keeps the answer. The stub's address serves as a handle whatever the device's state.
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(host_stub));
  return cudaSuccess;
}

}  // namespace simtcheck::sim::api::runtime
