#include "sim/api/modules.h"

#include <fmt/core.h>

#include <utility>

#include "sim/api/h100.h"
#include "sim/api/simulation.h"
#include "sim/base/names.h"
#include "sim/binary/fatbin.h"

namespace simtcheck::sim::runtime {
namespace {

std::vector<std::unique_ptr<ptx::Module>> parse(std::vector<std::string> texts) {
  std::vector<std::unique_ptr<ptx::Module>> modules(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) modules[i] = ptx::parse_module(std::move(texts[i]));
  return modules;
}

}  // namespace

Kernel& Function::kernel() {
  if (!loaded) loaded = device().find_kernel(library->program(name), name);
  if (!loaded) throw Refused(fmt::format("the program's PTX has no kernel {}", demangle(name)));
  return *loaded;
}

uint32_t Function::max_threads() {
  const ptx::Function& entry = *device().info(kernel()).function;
  const auto bounds = entry.required_threads ? entry.required_threads : entry.max_threads;
  const uint64_t most = bounds ? uint64_t{(*bounds)[0]} * (*bounds)[1] * (*bounds)[2] : h100::kThreadsPerBlock;
  return static_cast<uint32_t>(std::min<uint64_t>(most, h100::kThreadsPerBlock));
}

uint32_t Function::dynamic_shared_limit() {
  const uint32_t fixed = device().info(kernel()).static_shared;
  return chosen_shared_limit.value_or(h100::kSharedPerBlock - std::min(fixed, h100::kSharedPerBlock));
}

Program& Library::program(std::string_view wanted) {
  if (loaded) return *loaded;
  try {
    loaded = &device().load(parse(binary::ptx_of_wrapper(wrapper)));
  } catch (const Refused& refused) {
    throw Refused(fmt::format("cannot load {}: {}", short_name(wanted), refused.what()), refused.source);
  }
  for (const auto& [pointer, name] : managed)
    if (const auto found = device().find_variable(*loaded, name)) *pointer = pointer_to(found->address);
  return *loaded;
}

std::optional<AllocationInfo> Library::variable(std::string_view name) {
  return device().find_variable(program(name), name);
}

Library& Registry::add_fat_binary(const void* wrapper) {
  Library& library = libraries_.emplace_back(Library{.wrapper = wrapper});
  live_libraries_.insert(&library);
  return library;
}

// A fuzzed property loads the same text for every case. A reset puts a program's variables back, so the copy from
// before it is as good as new.
Registry::LoadedText& Registry::load_text(std::vector<std::string> texts) {
  for (auto [copy, end] = loaded_texts_.equal_range(texts); copy != end; ++copy)
    if (std::exchange(copy->second.epoch, simulation().epoch()) != simulation().epoch()) return copy->second;
  auto modules = parse(texts);
  std::vector<std::string> kernels;
  for (const auto& module : modules)
    for (const ptx::Function& function : module->functions)
      if (function.is_kernel && !function.body.empty()) kernels.emplace_back(function.name);
  LoadedText loaded{&device().load(std::move(modules)), std::move(kernels), simulation().epoch()};
  return loaded_texts_.emplace(std::move(texts), std::move(loaded))->second;
}

Library& Registry::add_ptx(std::vector<std::string> texts) {
  const LoadedText& text = load_text(std::move(texts));
  Library& library = add_fat_binary(nullptr);
  library.loaded = text.program;
  for (const std::string& name : text.kernels) add_function(library, nullptr, name);
  return library;
}

void Registry::add_function(Library& library, const void* host_stub, std::string name) {
  Function& function = library.functions.emplace_back(Function{&library, std::move(name)});
  functions_[&function] = &function;
  if (!host_stub) return;
  functions_.try_emplace(host_stub, &function);  // Several files may instantiate one template.
  unnamed_kernels_.push_back(&function);
}

bool Registry::is_kernel_name(const std::string& name) {
  for (const Function* kernel : std::exchange(unnamed_kernels_, {}))
    kernel_names_.insert({demangle(kernel->name), identifier(kernel->name)});
  return kernel_names_.contains(name.starts_with("_Z") ? demangle(name) : name.substr(0, name.find('<')));
}

void Registry::add_variable(Library& library, const void* host_shadow, std::string name) {
  variables_.try_emplace(host_shadow, Variable{&library, std::move(name)});
}

void Registry::add_managed_variable(Library& library, void** host_pointer, std::string name) {
  library.managed.emplace_back(host_pointer, name);
  add_variable(library, host_pointer, std::move(name));
  has_managed_variables_ = true;
}

void Registry::remove(Library& library) {
  live_libraries_.erase(&library);
  std::erase_if(functions_, [&](const auto& entry) { return entry.second->library == &library; });
  std::erase_if(variables_, [&](const auto& entry) { return entry.second.library == &library; });
}

Library& Registry::library(const void* handle) {
  require(live_libraries_.contains(handle), cudaErrorInvalidResourceHandle);
  return *static_cast<Library*>(const_cast<void*>(handle));
}

Function& Registry::function(const void* stub_or_handle) {
  require(stub_or_handle != nullptr, cudaErrorInvalidDeviceFunction);
  const auto found = functions_.find(stub_or_handle);
  require(found != functions_.end(), cudaErrorInvalidResourceHandle);
  return *found->second;
}

AllocationInfo Registry::symbol(const void* host_shadow) {
  std::optional<AllocationInfo> info;
  if (const auto found = variables_.find(host_shadow); found != variables_.end()) {
    info = found->second.library->variable(found->second.name);
  } else {
    // The host names a __managed__ variable by its real address.
    info = device().find_allocation(address_of(host_shadow));
    if (info && !(info->is_variable && info->type == MemoryType::managed)) info.reset();
  }
  require(info.has_value(), cudaErrorInvalidSymbol);
  return *info;
}

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace simtcheck::sim::runtime
