// Modules, libraries and linking.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/api/driver/driver.h"
#include "sim/api/link.h"

namespace simtcheck::sim::api::driver {
namespace {

using host::Code;

host::Registry& registry() { return process().registry; }
CUmodule load(Code code) { return reinterpret_cast<CUmodule>(&registry().add(std::move(code), &context())); }

// There is no compiler to write to them.
void clear_logs(unsigned count, const CUjit_option* options, void** values) {
  for (unsigned i = 0; options && values && i < count; ++i) {
    if (options[i] == CU_JIT_WALL_TIME) values[i] = nullptr;
    if (options[i] != CU_JIT_INFO_LOG_BUFFER && options[i] != CU_JIT_ERROR_LOG_BUFFER) continue;
    const CUjit_option* size = std::find(options, options + count, static_cast<CUjit_option>(options[i] + 1));
    if (size == options + count || !std::exchange(values[size - options], nullptr)) continue;
    set_if_given(static_cast<char*>(values[i]), '\0');
  }
}

struct Link final : host::Resource {
  static constexpr Error kBadHandle = Error::invalid_handle;
  using Resource::Resource;

  Code code;
  std::string image;
};

}  // namespace

SIMTCHECK_EXPORT CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return serve(__func__, [&] { given(module) = load(registry().read_file(&given(path))); });
}

SIMTCHECK_EXPORT CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return serve(__func__, [&] {
    require(module && image);
    *module = load(registry().read_image(image));
  });
}

SIMTCHECK_EXPORT CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options,
                                             void** values) {
  clear_logs(count, options, values);
  return cuModuleLoadData(module, image);
}

SIMTCHECK_EXPORT CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return serve(__func__, [&] { given(mode) = CU_MODULE_LAZY_LOADING; });
}

SIMTCHECK_EXPORT CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return serve(__func__, [&] {
    given(module) = reinterpret_cast<CUmodule>(&registry().copy_for(context(), registry().library(library)));
  });
}

SIMTCHECK_EXPORT CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return serve(__func__, [&] { given(module) = reinterpret_cast<CUmodule>(registry().function(function).library); });
}

SIMTCHECK_EXPORT CUresult cuLinkCreate_v2(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  clear_logs(count, options, values);
  return serve(__func__, [&] { given(link) = lend(context().create<Link>()); });
}

SIMTCHECK_EXPORT CUresult cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void* data, size_t size, const char*,
                                           unsigned, CUjit_option*, void**) {
  return serve(__func__, [&] {
    require(data != nullptr);
    if (type != CU_JIT_INPUT_LIBRARY) add_unit(find<Link>(link).code, data, size, type == CU_JIT_INPUT_PTX);
  });
}

// An archive is left out. The device runtime is built in, and a call into any other is refused when it is launched.
SIMTCHECK_EXPORT CUresult cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char* path, unsigned,
                                           CUjit_option*, void**) {
  return serve(__func__, [&] {
    if (type != CU_JIT_INPUT_LIBRARY) add_unit(find<Link>(link).code, &given(path));
  });
}

// With no compiler there is no cubin, so the image is only a name for the units.
SIMTCHECK_EXPORT CUresult cuLinkComplete(CUlinkState handle, void** image, size_t* size) {
  return serve(__func__, [&] {
    auto& link = find<Link>(handle);
    link.image = fmt::format("\177ELF, or rather simtcheck's link number {}.", link.id());
    registry().remember(link.image, link.code);
    given(image) = link.image.data();
    set_if_given(size, link.image.size());
  });
}

SIMTCHECK_EXPORT CUresult cuLinkDestroy(CUlinkState link) {
  return serve(__func__, [&] { host::destroy(find<Link>(link)); });
}

}  // namespace simtcheck::sim::api::driver
