// PTX and fat binaries that the program loads itself.
#include <filesystem>
#include <fstream>

#include "sim/api/modules.h"
#include "sim/api/simulation.h"
#include "sim/binary/fatbin.h"

#if CUDART_VERSION < 12080  // Programs may be newer than the toolkit that builds the simulator.
using cudaLibrary_t = struct CUlib_st*;
enum cudaJitOption : int;
enum cudaLibraryOption : int;
#endif

namespace simtcheck::sim::runtime {
namespace {

cudaLibrary_t load(std::vector<std::string> texts) {
  return reinterpret_cast<cudaLibrary_t>(&registry().add_ptx(std::move(texts)));
}

std::string read_file(const char* path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  require(!error && file, cudaErrorFileNotFound);
  if (size > binary::kMaxPtxBytes) throw Refused(std::string(path) + " is larger than the limit of 1 GiB");
  std::string bytes(size, '\0');
  file.read(bytes.data(), std::ssize(bytes));
  return bytes;
}

void describe_variable(void** pointer, size_t* size, cudaLibrary_t library, const char* name, bool managed_only) {
  require(pointer || size);
  const auto variable = registry().library(library).variable(&given(name));
  require(variable && (!managed_only || variable->type == MemoryType::managed), cudaErrorSymbolNotFound);
  set_if_given(pointer, pointer_to(variable->address));
  set_if_given(size, variable->size);
}

}  // namespace

// The options steer a compiler and its logs, and there is neither here.
SIMTCHECK_EXPORT cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption*, void**,
                                                 unsigned, cudaLibraryOption*, void**, unsigned) {
  return api(__func__, [&] {
    require(library && image);
    *library = load(binary::ptx_of_image(image));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption*, void**,
                                                     unsigned, cudaLibraryOption*, void**, unsigned) {
  return api(__func__, [&] {
    require(library && path);
    const std::string bytes = read_file(path);
    *library = load({binary::ptx_of_bytes(std::as_bytes(std::span(bytes)))});
  });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return api(__func__, [&] { registry().remove(registry().library(library)); });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return api(__func__, [&] {
    auto& functions = registry().library(library).functions;
    const auto found = std::ranges::find(functions, std::string_view(&given(name)), &Function::name);
    require(found != functions.end(), cudaErrorSymbolNotFound);
    given(kernel) = reinterpret_cast<cudaKernel_t>(&*found);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return api(__func__, [&] { given(count) = registry().library(library).functions.size(); });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room, cudaLibrary_t library) {
  return api(__func__, [&] {
    unsigned count = 0;
    for (Function& function : registry().library(library).functions)
      if (count < room) given(kernels, room)[count++] = reinterpret_cast<cudaKernel_t>(&function);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* size, cudaLibrary_t library,
                                                  const char* name) {
  return api(__func__, [&] { describe_variable(pointer, size, library, name, false); });
}

SIMTCHECK_EXPORT cudaError_t cudaLibraryGetManaged(void** pointer, size_t* size, cudaLibrary_t library,
                                                   const char* name) {
  return api(__func__, [&] { describe_variable(pointer, size, library, name, true); });
}

}  // namespace simtcheck::sim::runtime
