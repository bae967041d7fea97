#include "sim/host/modules.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "sim/base/lanes.h"
#include "sim/base/names.h"
#include "sim/base/refused.h"
#include "sim/binary/cubin.h"
#include "sim/binary/fatbin.h"
#include "sim/exec/occupancy.h"
#include "sim/host/h100.h"
#include "sim/host/handles.h"
#include "sim/host/run.h"

namespace simtcheck::sim::host {
namespace {

std::vector<std::unique_ptr<ptx::Module>> parse(std::vector<std::string> texts) {
  std::vector<std::unique_ptr<ptx::Module>> modules(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) modules[i] = ptx::parse_module(std::move(texts[i]));
  return modules;
}

std::string read_file(const char* path) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  std::ifstream file(path, std::ios::binary);
  require(!error && file, Error::file_not_found);
  if (size > binary::kMaxPtxBytes) throw Refused(std::string(path) + " is larger than the limit of 1 GiB");
  std::string bytes(size, '\0');
  file.read(bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace

Kernel& Function::kernel() {
  if (loaded) return *loaded;
  System& system = library->run.system();
  loaded = system.find_kernel(library->program(name), name);
  if (!loaded) throw Refused(fmt::format("the program's PTX has no kernel {}", demangle(name)));
  if (const auto found = library->registers.find(name); found != library->registers.end())
    system.set_registers(*loaded, found->second);
  return *loaded;
}

uint32_t Function::registers() { return library->run.system().registers(kernel()); }

const KernelInfo& Function::info() { return library->run.system().info(kernel()); }

Function::Parameter Function::parameter(size_t index) {
  const std::vector<ptx::Variable>& parameters = info().function->parameters;
  require(index < parameters.size());
  uint64_t end = 0;
  for (const ptx::Variable& parameter : std::span(parameters).first(index + 1))
    end = (end + parameter.alignment - 1) / parameter.alignment * parameter.alignment + parameter.size;
  return {end - parameters[index].size, parameters[index].size};
}

uint32_t Function::max_threads() {
  return registers() == 0 ? launch_bound() : std::min(launch_bound(), warps_that_fit(registers()) * kWarpSize);
}

uint32_t Function::launch_bound() {
  const ptx::Function& entry = *info().function;
  const auto bounds = entry.required_threads ? entry.required_threads : entry.max_threads;
  const uint64_t most = bounds ? uint64_t{(*bounds)[0]} * (*bounds)[1] * (*bounds)[2] : h100::kThreadsPerBlock;
  return static_cast<uint32_t>(std::min<uint64_t>(most, h100::kThreadsPerBlock));
}

uint32_t Function::dynamic_shared_limit() {
  const uint32_t fixed = info().static_shared;
  return chosen_shared_limit.value_or(h100::kSharedPerBlock - std::min(fixed, h100::kSharedPerBlock));
}

void Function::set_dynamic_shared_limit(int bytes) {
  require(bytes >= 0 && int64_t{bytes} + info().static_shared <= h100::kSharedPerBlockOptIn);
  chosen_shared_limit = bytes;
}

void Function::set_carveout(int percent) {
  require(percent >= -1 && percent <= 100);
  carveout = percent;
}

int Function::blocks_per_multiprocessor(int threads, uint64_t dynamic_shared) {
  require(threads > 0);
  if (threads > static_cast<int>(h100::kThreadsPerBlock) || dynamic_shared > dynamic_shared_limit()) return 0;
  return static_cast<int>(library->run.system().blocks_per_multiprocessor(kernel(), threads, dynamic_shared));
}

uint32_t Function::dynamic_shared_for(int blocks, int threads) {
  require(blocks > 0 && blocks <= blocks_per_multiprocessor(threads, 0));
  return std::min(h100::kSharedPerMultiprocessor / blocks - info().static_shared, dynamic_shared_limit());
}

Program& Library::program(std::string_view wanted) {
  if (loaded) return *loaded;
  try {
    loaded = &run.system().load(parse(binary::ptx_of_wrapper(wrapper)));
    registers = binary::register_counts(binary::cubin_of_wrapper(wrapper));
  } catch (const Refused& refused) {
    throw Refused(fmt::format("cannot load {}: {}", short_name(wanted), refused.what()), refused.source);
  }
  for (const auto& [pointer, name] : managed)
    if (const auto found = run.system().find_variable(*loaded, name)) *pointer = pointer_to(found->address);
  return *loaded;
}

std::optional<AllocationInfo> Library::variable(std::string_view name) {
  return run.system().find_variable(program(name), name);
}

Function& Library::function(std::string_view name) {
  const auto found = std::ranges::find(functions, name, &Function::name);
  require(found != functions.end(), Error::name_not_found);
  return *found;
}

Library& Registry::add_fat_binary(const void* wrapper) {
  Library& library = libraries_.emplace_back(Library{run_, wrapper});
  live_libraries_.insert(&library);
  return library;
}

// A fuzzed property loads the same text for every case. A reset puts a program's variables back, so the copy from
// before it is as good as new.
Registry::LoadedText& Registry::load_text(std::vector<std::string> texts) {
  for (auto [copy, end] = loaded_texts_.equal_range(texts); copy != end; ++copy)
    if (std::exchange(copy->second.epoch, run_.epoch()) != run_.epoch()) return copy->second;
  auto modules = parse(texts);
  std::vector<std::string> kernels;
  for (const auto& module : modules)
    for (const ptx::Function& function : module->functions)
      if (function.is_kernel && !function.body.empty()) kernels.emplace_back(function.name);
  LoadedText loaded{&run_.system().load(std::move(modules)), std::move(kernels), run_.epoch()};
  return loaded_texts_.emplace(std::move(texts), std::move(loaded))->second;
}

Library& Registry::add_ptx(std::vector<std::string> texts) {
  const LoadedText& text = load_text(std::move(texts));
  Library& library = add_fat_binary(nullptr);
  library.loaded = text.program;
  for (const std::string& name : text.kernels) add_function(library, nullptr, name);
  return library;
}

Library& Registry::add_image(const void* image) { return add_ptx(binary::ptx_of_image(image)); }

Library& Registry::add_file(const char* path) {
  const std::string bytes = read_file(path);
  return add_ptx({binary::ptx_of_bytes(std::as_bytes(std::span(bytes)))});
}

void Registry::add_function(Library& library, const void* host_stub, std::string name) {
  Function& function = library.functions.emplace_back(Function{&library, std::move(name)});
  functions_[&function] = &function;
  if (!host_stub) return;
  functions_.try_emplace(host_stub, &function);  // Several files may instantiate one template.
  run_.sites().add_kernel(function.name);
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
  require(live_libraries_.contains(handle), Error::invalid_handle);
  return *static_cast<Library*>(const_cast<void*>(handle));
}

Function& Registry::function(const void* stub_or_handle) {
  require(stub_or_handle != nullptr, Error::invalid_function);
  const auto found = functions_.find(stub_or_handle);
  require(found != functions_.end(), Error::invalid_handle);
  return *found->second;
}

AllocationInfo Registry::symbol(const void* host_shadow) {
  std::optional<AllocationInfo> info;
  if (const auto found = variables_.find(host_shadow); found != variables_.end()) {
    info = found->second.library->variable(found->second.name);
  } else {
    // The host names a __managed__ variable by its real address.
    info = run_.system().find_allocation(address_of(host_shadow));
    if (info && !(info->is_variable && info->type == MemoryType::managed)) info.reset();
  }
  require(info.has_value(), Error::invalid_symbol);
  return *info;
}

}  // namespace simtcheck::sim::host
