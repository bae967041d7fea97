#include "sim/host/modules.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

#include "sim/base/names.h"
#include "sim/base/refused.h"
#include "sim/binary/cubin.h"
#include "sim/binary/fatbin.h"
#include "sim/binary/readable.h"
#include "sim/host/compiled_functions.h"
#include "sim/host/context.h"
#include "sim/host/handles.h"
#include "sim/host/run.h"

namespace simtcheck::sim::host {
namespace {

std::vector<std::unique_ptr<ptx::Module>> parse(std::vector<std::string> texts) {
  std::vector<std::unique_ptr<ptx::Module>> modules(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) modules[i] = ptx::parse_module(std::move(texts[i]));
  return modules;
}

std::string contents_of(const char* path) {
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

Program& Library::program(std::string_view wanted) {
  if (loaded) return *loaded;
  try {
    const Program* twin = original && !original->managed.empty() ? &original->program(wanted) : nullptr;
    loaded = &run.system().load(parse(binary::ptx_of_wrapper(wrapper)), twin);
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
Registry::LoadedTexts::iterator Registry::load_text(std::vector<std::string> texts, const Program* twin) {
  for (auto [copy, end] = loaded_texts_.equal_range(texts); copy != end; ++copy)
    if (copy->second.twin == twin && std::exchange(copy->second.epoch, run_.epoch()) != run_.epoch()) return copy;
  auto modules = parse(texts);
  std::vector<std::string> kernels;
  for (const auto& module : modules)
    for (const ptx::Function& function : module->functions)
      if (function.is_kernel && !function.body.empty()) kernels.emplace_back(function.name);
  LoadedText loaded{&run_.system().load(std::move(modules), twin), std::move(kernels), run_.epoch(), twin};
  return loaded_texts_.emplace(std::move(texts), std::move(loaded));
}

Library& Registry::add(Code code, const Context* context) { return add(std::move(code), context, nullptr); }

Library& Registry::add(Code code, const Context* context, Library* original) {
  const auto& [texts, text] = *load_text(std::move(code.texts), original ? original->loaded : nullptr);
  Library& library = add_fat_binary(nullptr);
  library.loaded = text.program;
  library.registers = std::move(code.registers);
  library.texts = &texts;
  library.context = context;
  library.original = original;
  for (const std::string& name : text.kernels) add_function(library, nullptr, name);
  return library;
}

const Code* Registry::compiled(std::span<const std::byte> bytes) const {
  const std::string_view image(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const auto found = std::ranges::find_if(compiled_, [&](const auto& entry) { return image.starts_with(entry.first); });
  return found != compiled_.end() ? &found->second : nullptr;
}

Code Registry::read_image(const void* image) const {
  const Code* known = compiled_.empty() ? nullptr : compiled(binary::ReadableMemory().from(image));
  return known ? *known : Code{binary::ptx_of_image(image)};
}

Code Registry::read_file(const char* path) const {
  const std::string contents = contents_of(path);
  const auto bytes = std::as_bytes(std::span(contents));
  const Code* known = compiled(bytes);
  return known ? *known : Code{{binary::ptx_of_bytes(bytes)}};
}

Library& Registry::copy_for(const Context& context, Library& library) {
  const bool is_first = &context == &context.device.primary && context.device.ordinal == 0 && context.code_key == 0;
  if (is_first || library.context) return library;
  Library*& copy = library.copies[context.code_key != 0 ? context.code_key : context.id()];
  if (copy) return *copy;
  if (library.texts) return *(copy = &add({*library.texts, library.registers}, &context, &library));
  copy = &add_fat_binary(library.wrapper);
  copy->context = &context;
  copy->original = &library;
  for (const Function& function : library.functions) add_function(*copy, nullptr, function.name);
  return *copy;
}

Function& Registry::function(const Context& context, const void* stub_or_handle) {
  Function& given = function(stub_or_handle);
  Library& copy = copy_for(context, *given.library);
  return &copy == given.library ? given : copy.function(given.name);
}

void Registry::remove_modules(const Context& context) {
  for (Library& library : libraries_)
    if (library.context == &context && !library.original && live_libraries_.contains(&library)) remove(library);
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

void Registry::describe(const Library& library) {
  if (!run_.has_started() || !run_.options().coverage) return;
  if (described_.insert(library.texts ? library.texts : library.wrapper).second)
    std::ranges::move(compiled_functions(library), std::back_inserter(compiled_functions_));
}

std::vector<CompiledFunction> Registry::take_compiled_functions() {
  for (const Library& library : libraries_)
    if (live_libraries_.contains(&library)) describe(library);
  return std::exchange(compiled_functions_, {});
}

void Registry::remove(Library& library) {
  if (live_libraries_.contains(&library)) describe(library);  // Its bytes may be about to go.
  live_libraries_.erase(&library);
  for (const auto& [key, copy] : library.copies) remove(*copy);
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

AllocationInfo Registry::symbol(const Context& context, const void* host_shadow) {
  std::optional<AllocationInfo> info;
  if (const auto found = variables_.find(host_shadow); found != variables_.end()) {
    info = copy_for(context, *found->second.library).variable(found->second.name);
  } else {
    // The host names a __managed__ variable by its real address.
    info = run_.system().find_allocation(address_of(host_shadow));
    if (info && !(info->is_variable && info->type == MemoryType::managed)) info.reset();
  }
  require(info.has_value(), Error::invalid_symbol);
  return *info;
}

}  // namespace simtcheck::sim::host
