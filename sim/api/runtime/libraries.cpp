// PTX and fat binaries that the program loads itself.
#include "sim/api/runtime/runtime.h"

namespace simtcheck::sim::api::runtime {
namespace {

void describe_variable(void** address, size_t* size, const void* library, const char* name, bool managed_only) {
  require(address || size);
  host::Registry& registry = process().registry;
  host::Library& given_library = registry.library(library);
  const auto variable =
      (managed_only ? given_library : registry.copy_for(context(), given_library)).variable(&given(name));
  require(variable && (!managed_only || variable->type == MemoryType::managed), Error::name_not_found);
  set_if_given(address, pointer_to(variable->address));
  set_if_given(size, variable->size);
}

}  // namespace

// The options steer a compiler and its logs, and there is neither here.
SIMTCHECK_EXPORT cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**,
                                                 unsigned, cudaLibraryOption*, void**, unsigned) {
  return serve(__func__, [&] {
    require(library && image);
    *library = reinterpret_cast<cudaLibrary_t>(&process().registry.add(process().registry.read_image(image)));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*, void**,
                                                     unsigned, cudaLibraryOption*, void**, unsigned) {
  return serve(__func__, [&] {
    require(library && path);
    *library = reinterpret_cast<cudaLibrary_t>(&process().registry.add(process().registry.read_file(path)));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return serve(__func__, [&] { process().registry.remove(process().registry.library(library)); });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return serve(__func__, [&] {
    given(kernel) = reinterpret_cast<cudaKernel_t>(&process().registry.library(library).function(&given(name)));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return serve(__func__, [&] { given(count) = process().registry.library(library).functions.size(); });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room, cudaLibrary_t library) {
  return serve(__func__, [&] {
    unsigned count = 0;
    for (host::Function& function : process().registry.library(library).functions)
      if (count < room) given(kernels, room)[count++] = reinterpret_cast<cudaKernel_t>(&function);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* size, cudaLibrary_t library,
                                                  const char* name) {
  return serve(__func__, [&] { describe_variable(pointer, size, library, name, false); });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryGetManaged(void** pointer, size_t* size, cudaLibrary_t library,
                                                   const char* name) {
  return serve(__func__, [&] { describe_variable(pointer, size, library, name, true); });
}

}  // namespace simtcheck::sim::api::runtime
