// Redirects NVIDIA's static runtime, which nvcc links by default, to the simulator. The executable and each shared
// library hold a hidden copy of their own, which preloading cannot reach. So each entry point is found in the file's
// symbol table and overwritten, in memory, with a jump to ours, before the file's constructors register its kernels.
// Whatever is not redirected goes on to the driver, whose stand-in refuses with advice.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "sim/api/loader/loaded_file.h"

namespace simtcheck::sim::loader {
namespace {

using EntryPoints = std::map<std::string, uintptr_t>;

// Entry points are 16 bytes apart or more, though a few are shorter than that.
constexpr size_t kRoom = 16;

EntryPoints runtime_in(const LoadedFile& file) {
  EntryPoints entries;
  for_each_function(file, [&](std::string_view name, uintptr_t address) {
    if (name.starts_with("cuda") || name.starts_with("__cuda")) entries.emplace(name, address);
  });
  // A program may wrap a few of the runtime's names itself, but not these.
  const bool is_runtime = entries.contains("__cudaRegisterFatBinary") && entries.contains("__cudaUnregisterFatBinary");
  return is_runtime ? entries : EntryPoints{};
}

void write_jump([[maybe_unused]] uintptr_t from, [[maybe_unused]] const void* to) {
#ifdef __x86_64__
  std::array<unsigned char, 12> code{0x48, 0xB8, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xE0};  // movabs $to, %rax; jmp *%rax
  std::memcpy(&code[2], &to, sizeof to);
  std::memcpy(reinterpret_cast<void*>(from), code.data(), code.size());
#endif
}

bool protect(uintptr_t address, int access) {
  const uintptr_t page = address / getpagesize() * getpagesize();
  return mprotect(reinterpret_cast<void*>(page), address + kRoom - page, access) == 0;
}

void redirect(const LoadedFile& file, const LoadedFile& simulator_file) {
  if (file.bias == simulator_file.bias) return;
  const EntryPoints entries = runtime_in(file);
  if (entries.empty()) return;
  // A library that does not depend on the simulator may start before it. This runs the simulator's constructors now.
  void* simulator = dlopen(simulator_file.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!simulator) return;
  const bool cuda_12 = entries.contains("cudaGetDeviceProperties_v2");
  for (const auto& [name, address] : entries) {
    const void* ours = cuda_12 ? dlvsym(simulator, name.c_str(), "libcudart.so.12") : nullptr;
    if (!ours) ours = dlsym(simulator, name.c_str());
    if (!ours || !protect(address, PROT_READ | PROT_WRITE | PROT_EXEC)) continue;
    write_jump(address, ours);
    protect(address, PROT_READ | PROT_EXEC);
  }
  dlerror();  // Our failed look-ups are no business of the program's.
}

LoadedFile own_file() { return file_at(reinterpret_cast<const void*>(&own_file)); }

__attribute__((constructor)) void redirect_executable() { redirect(executable(), own_file()); }

}  // namespace

// The C library's start-up code in every shared library calls this profiling hook, if anyone defines it, just before
// the library's constructors, whether it was linked or opened with dlopen. An LD_AUDIT module would learn the same,
// but costs a second C library and breaks programs with large thread-local data.
extern "C" __attribute__((visibility("default"))) void __gmon_start__() {
  const LoadedFile starting = file_at(__builtin_return_address(0));
  if (!starting.is_executable) redirect(starting, own_file());
}

}  // namespace simtcheck::sim::loader
