// Tells the toolkit's headers from the user's by their paths alone, since a program may run far from where it was
// built. A prefix proves nothing: people have folders called "cuda" and "include" too.
#include <fnmatch.h>

#include <filesystem>

#include "sim/ptx/syntax.h"

namespace simtcheck::sim::ptx {
namespace {

// Folders that hold nothing of the user's. Here `*` matches slashes too.
constexpr std::array kFolders{
    "*/targets/*-linux/include/*",      // NVIDIA's installers and conda
    "*/nvidia/cu[0-9][0-9]/include/*",  // PyPI, from CUDA 13
    "*/nvidia/cuda_runtime/include/*",
    "*/nvidia/cuda_nvcc/include/*",
    "*/nvidia/cuda_cccl/include/*",
    "/usr/local/cuda/include/*",
    "/usr/local/cuda-[0-9]*/include/*",
    "*/include/c++/*",  // constexpr functions of the host's library
    "*/include/cccl/*",
    "*/include/cub/*",
    "*/include/thrust/*",
    "*/include/cuda/std/*",
    "*/include/cuda/__*",
    "*/include/cooperative_groups/*",
    "*/cub/cub/*",
    "*/thrust/thrust/*",
    "*/libcudacxx/include/*",  // CCCL's own source tree
    "*/core/src/*Kokkos_*.[ch]pp",
    "*/include/*Kokkos_*.hpp",
    "*/include/desul/*",
};

// Under any other prefix, such as Debian's /usr, the headers that hold device code go by their names.
constexpr std::array kHeaders{
    "sm_[0-9][0-9]_*.h*",
    "sm_[0-9][0-9][0-9]_*.h*",
    "device_atomic_functions.h*",
    "device_double_functions.h*",
    "device_functions.h",
    "crt/device_*",
    "crt/math_functions.h*",
    "crt/mma.h*",
    "crt/sm_*",
    "crt/nvfunctional",
    "crt/common_functions.h",
    "cooperative_groups.h",
    "cuda_awbarrier*.h",
    "cuda_pipeline*.h",
    "cuda_bf16.h*",
    "cuda_fp[0-9]*.h*",
    "cuda_device_runtime_api.h",
    "cuda_runtime.h",
    "cuComplex.h",
    "curand_*.h",
    "vector_functions.h*",
    "vector_types.h",
    "texture_*_functions.h",
    "surface_*functions.h",
    "nvfunctional",
    "cuda/annotated_ptr",
    "cuda/atomic",
    "cuda/barrier",
    "cuda/cmath",
    "cuda/discard_memory",
    "cuda/functional",
    "cuda/latch",
    "cuda/pipeline",
    "cuda/ptx",
    "cuda/semaphore",
};

template <size_t N>
bool matches_any(const std::array<const char*, N>& patterns, const char* text, int flags) {
  return std::ranges::any_of(patterns, [&](const char* pattern) { return fnmatch(pattern, text, flags) == 0; });
}

}  // namespace

bool is_toolkit_header(std::string_view path) {
  constexpr size_t kLongestPath = 4096;
  if (path.size() > kLongestPath) return false;
  const std::string normal = std::filesystem::path(path).lexically_normal();
  if (matches_any(kFolders, normal.c_str(), 0)) return true;
  constexpr std::string_view kInclude = "/include/";
  const size_t include = normal.rfind(kInclude);
  return include != std::string::npos && matches_any(kHeaders, &normal[include + kInclude.size()], FNM_PATHNAME);
}

}  // namespace simtcheck::sim::ptx
