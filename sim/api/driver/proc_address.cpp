// Finding the driver's functions by name.
#include <dlfcn.h>
#include <fmt/format.h>

#include "sim/api/driver/driver.h"
#include "sim/api/loader/loaded_file.h"

namespace simtcheck::sim::api::driver {
namespace {

// The CUDA version from which each form is given out, where the form before it has other parameters and is still used.
constexpr std::pair<std::string_view, int> kSince[] = {
    {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuMemcpyBatchAsync_v2", 13000},
    {"cuMemcpy3DBatchAsync_v2", 13000},
    {"cuMemPrefetchAsync_v2", 12020},
    {"cuMemAdvise_v2", 12020},
    {"cuStreamGetCtx_v2", 12050},
    {"cuStreamGetCaptureInfo_v2", 11030},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamUpdateCaptureDependencies_v2", 12030},
    {"cuLaunchHostFunc_v2", 13010},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuGraphExecUpdate_v2", 12000},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphAddNode_v3", 13040},
    {"cuGraphNodeSetParams_v2", 13040},
    {"cuGetProcAddress_v2", 12000},
};

void* newest_form(const char* name, int version, bool per_thread) {
  constexpr int kNewestForm = 4;
  static void* const self = dlopen(loader::file_at(kSince).path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  for (int form = kNewestForm; form > 0; --form) {
    const std::string symbol = form > 1 ? fmt::format("{}_v{}", name, form) : name;
    if (std::ranges::any_of(kSince, [&](const auto& since) { return since.first == symbol && since.second > version; }))
      continue;
    for (const char* suffix : {"_ptsz", "_ptds", ""}) {
      if (void* found = per_thread || *suffix == '\0' ? dlsym(self, (symbol + suffix).c_str()) : nullptr) return found;
    }
  }
  return nullptr;
}

}  // namespace

SIMTCHECK_EXPORT CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                                              CUdriverProcAddressQueryResult* status) {
  if (!name || !function) return CUDA_ERROR_INVALID_VALUE;
  const bool is_drivers = std::string_view(name).starts_with("cu") && std::isupper(name[2]) != 0;
  *function = is_drivers ? newest_form(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) : nullptr;
  dlerror();  // Our failed look-ups are no business of the program's.
  set_if_given(status, *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return CUDA_SUCCESS;
}

}  // namespace simtcheck::sim::api::driver
