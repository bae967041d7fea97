// NVRTC and nvJitLink are NVIDIA's own, and need no GPU. But their cubins hold no PTX, so these functions stand in
// front of theirs, and note which PTX each cubin was made of.
#include <dlfcn.h>
#include <fmt/format.h>

#include <boost/preprocessor/repetition/repeat.hpp>

#include "sim/api/link.h"
#include "sim/base/refused.h"
#include "sim/binary/cubin.h"

namespace simtcheck::sim::api {
namespace {

constexpr int kInternalError = 6;

void* next(std::string_view library, const std::function<std::string(int major)>& name) {
  for (const int major : {13, 12}) {
    void* loaded = dlopen(fmt::format("lib{}.so.{}", library, major).c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!loaded) continue;
    void* function = dlsym(loaded, name(major).c_str());
    dlclose(loaded);
    return function;
  }
  return nullptr;
}

template <class... Arguments>
int call(void* function, Arguments... arguments) {
  return function ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : kInternalError;
}

template <class... Arguments>
int nvrtc(std::string_view name, Arguments... arguments) {
  return call(next("nvrtc", [&](int) { return fmt::format("nvrtc{}", name); }), arguments...);
}

template <class... Arguments>
int jit_link(std::string_view name, Arguments... arguments) {
  return call(next("nvJitLink", [&](int major) { return fmt::format("__nvJitLink{}_{}_0", name, major); }),
              arguments...);
}

void remember(const void* data, size_t size, host::Code code) {
  std::string cubin(static_cast<const char*>(data), size);
  const host::CallLock lock(caller());
  code.registers = binary::register_counts(cubin);
  if (size != 0 && !code.texts.empty()) process().registry.remember(std::move(cubin), std::move(code));
}

// Numbered as nvJitLink's kinds of input are.
constexpr int kPtx = 2;
constexpr int kLibrary = 6;

struct Link {
  std::vector<std::string> options;
  std::vector<std::function<int(void*)>> inputs;  // Each adds itself to another link.
  std::vector<std::function<void(host::Code&)>> units;
};

std::map<void*, Link>& links() {
  static std::map<void*, Link> all;
  return all;
}

// After link-time optimisation, only the linker can tell what the PTX is.
std::optional<std::string> optimised_ptx(const Link& link) {
  if (std::ranges::count(link.options, "-lto") == 0) return std::nullopt;
  std::vector<const char*> options{"-ptx"};
  for (const std::string& option : link.options) options.push_back(option.c_str());
  void* again = nullptr;
  if (jit_link("Create", &again, static_cast<uint32_t>(options.size()), options.data()) != 0) return std::nullopt;
  size_t size = 0;
  const bool is_linked = std::ranges::all_of(link.inputs, [&](const auto& add) { return add(again) == 0; }) &&
                         jit_link("Complete", again) == 0 && jit_link("GetLinkedPtxSize", again, &size) == 0;
  std::string text(size, '\0');
  if (is_linked) jit_link("GetLinkedPtx", again, text.data());
  jit_link("Destroy", &again);
  return is_linked ? std::optional<std::string>(text.c_str()) : std::nullopt;
}

// Empty if some unit has no PTX. The cubin is then refused, if it is ever loaded.
host::Code code_of(const Link& link) {
  if (const auto text = optimised_ptx(link)) return {{*text}};
  host::Code all;
  try {
    for (const auto& add : link.units) add(all);
  } catch (const Refused&) {
    return {};
  } catch (const host::Failure&) {
    return {};
  }
  return all;
}

int create(void** handle, uint32_t count, const char** options) {
  const int result = jit_link("Create", handle, count, options);
  const host::CallLock lock(caller());
  if (result == 0) links()[*handle] = {{options, options + count}};
  return result;
}

int destroy(void** handle) {
  const host::CallLock lock(caller());
  if (handle) links().erase(*handle);
  return jit_link("Destroy", handle);
}

int add_data(void* handle, int kind, const void* data, size_t size, const char* name) {
  if (const int result = jit_link("AddData", handle, kind, data, size, name)) return result;
  const auto kept = std::make_shared<std::string>(static_cast<const char*>(data), size);
  const host::CallLock lock(caller());
  Link& link = links()[handle];
  link.inputs.emplace_back([=](void* other) { return jit_link("AddData", other, kind, kept->data(), size, "unit"); });
  if (kind != kLibrary)
    link.units.emplace_back([=](host::Code& all) { add_unit(all, kept->data(), size, kind == kPtx); });
  return 0;
}

int add_file(void* handle, int kind, const char* path) {
  if (const int result = jit_link("AddFile", handle, kind, path)) return result;
  const std::string kept = path;
  const host::CallLock lock(caller());
  Link& link = links()[handle];
  link.inputs.emplace_back([=](void* other) { return jit_link("AddFile", other, kind, kept.c_str()); });
  if (kind != kLibrary) link.units.emplace_back([=](host::Code& all) { add_unit(all, kept.c_str()); });
  return 0;
}

int get_cubin(void* handle, void* cubin) {
  const int result = jit_link("GetLinkedCubin", handle, cubin);
  size_t size = 0;
  const host::CallLock lock(caller());
  if (result == 0 && jit_link("GetLinkedCubinSize", handle, &size) == 0)
    remember(cubin, size, code_of(links()[handle]));
  return result;
}

}  // namespace

SIMTCHECK_EXPORT int nvrtcGetCUBIN(void* program, char* cubin) {
  const int result = nvrtc("GetCUBIN", program, cubin);
  size_t size = 0;
  size_t text_size = 0;
  if (result != 0 || nvrtc("GetCUBINSize", program, &size) != 0 || nvrtc("GetPTXSize", program, &text_size) != 0)
    return result;
  std::string text(text_size, '\0');
  if (text_size > 1 && nvrtc("GetPTX", program, text.data()) == 0)
    remember(cubin, size, {{text.substr(0, text.find('\0'))}});
  return result;
}

// Each minor version of CUDA has names of its own for these.
#define JIT_LINK(prefix, suffix)                                                                      \
  SIMTCHECK_EXPORT int prefix##Create##suffix(void** handle, uint32_t count, const char** options) {  \
    return create(handle, count, options);                                                            \
  }                                                                                                   \
  SIMTCHECK_EXPORT int prefix##Destroy##suffix(void** handle) { return destroy(handle); }             \
  SIMTCHECK_EXPORT int prefix##AddData##suffix(void* handle, int kind, const void* data, size_t size, \
                                               const char* name) {                                    \
    return add_data(handle, kind, data, size, name);                                                  \
  }                                                                                                   \
  SIMTCHECK_EXPORT int prefix##AddFile##suffix(void* handle, int kind, const char* path) {            \
    return add_file(handle, kind, path);                                                              \
  }                                                                                                   \
  SIMTCHECK_EXPORT int prefix##GetLinkedCubin##suffix(void* handle, void* cubin) { return get_cubin(handle, cubin); }
#define JIT_LINK_OF(z, minor, unused) JIT_LINK(__nvJitLink, _12_##minor) JIT_LINK(__nvJitLink, _13_##minor)
JIT_LINK(nvJitLink, )
BOOST_PP_REPEAT(10, JIT_LINK_OF, )

}  // namespace simtcheck::sim::api
