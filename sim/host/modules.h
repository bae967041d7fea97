// Device code, by the host addresses and handles that the program knows it by.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "sim/exec/system.h"

namespace simtcheck::sim::host {

class Run;
struct Library;
struct Context;
using Dimensions = std::array<uint32_t, 3>;

// Its address is its handle.
struct Function {
  struct Parameter {
    uint64_t offset;
    uint64_t size;
  };

  Kernel& kernel();  // Loads the library on first use.
  const KernelInfo& info();
  Parameter parameter(size_t index);
  uint32_t registers();  // For each thread. 0 if the program has no machine code for an H100.
  uint32_t launch_bound();
  uint32_t max_threads();  // That, or as many as there are registers for.
  uint32_t dynamic_shared_limit();
  void set_dynamic_shared_limit(int bytes);
  void set_carveout(int percent);

  // Occupancy: how many blocks one multiprocessor holds, and the dynamic shared memory that each of so many may have.
  int blocks_per_multiprocessor(int threads, uint64_t dynamic_shared);
  uint32_t dynamic_shared_for(int blocks, int threads);
  // And how many clusters of so many blocks the whole device holds.
  int resident_clusters(uint32_t blocks, int threads, uint64_t dynamic_shared);
  uint32_t largest_cluster();
  std::optional<Dimensions> required_cluster();

  Library* library = nullptr;
  std::string name;
  Kernel* loaded = nullptr;
  std::optional<uint32_t> chosen_shared_limit;
  int carveout = -1;
  Dimensions chosen_cluster{};  // 0 along an axis that the program has not set.
  bool allows_large_clusters = false;
  int cluster_policy = 0;
};

// Code as it was read.
struct Code {
  std::vector<std::string> texts;
  std::map<std::string, uint32_t> registers;
};

// A fat binary of the program's, or code that it loaded itself. Its address is its handle.
// Each context runs a copy, with its own variables and attributes. The library itself is the first device's.
struct Library {
  // `wanted` is the kernel or variable to name if there is no PTX to run.
  Program& program(std::string_view wanted);
  std::optional<AllocationInfo> variable(std::string_view name);
  Function& function(std::string_view name);

  Run& run;
  const void* wrapper = nullptr;
  Program* loaded = nullptr;
  std::list<Function> functions;
  std::vector<std::pair<void**, std::string>> managed;  // The host's pointer to each __managed__ variable.
  std::map<std::string, uint32_t> registers;
  const std::vector<std::string>* texts = nullptr;  // With no wrapper.
  const Context* context = nullptr;                 // Set in a copy, and in a module, which only one context has.
  Library* original = nullptr;
  std::map<uint64_t, Library*> copies;
};

class Registry {
 public:
  explicit Registry(Run& run) : run_(run) {}

  // This only takes note: nothing is read until it is used.
  Library& add_fat_binary(const void* wrapper);
  // PTX, a fat binary, or a cubin that `remember` was told of.
  Code read_image(const void* image) const;
  Code read_file(const char* path) const;
  // A compiler in this process has made `cubin` of these.
  void remember(std::string cubin, Code code) { compiled_[std::move(cubin)] = std::move(code); }
  // It is loaded at once. With a context, it is a module of that one alone.
  Library& add(Code code, const Context* context = nullptr);
  void add_function(Library& library, const void* host_stub, std::string name);
  void add_variable(Library& library, const void* host_shadow, std::string name);
  void add_managed_variable(Library& library, void** host_pointer, std::string name);
  // Queued work and graphs may still refer to its functions, so only its names go.
  void remove(Library& library);
  void remove_modules(const Context& context);

  // These fail for what was never added, or has been removed.
  Library& library(const void* handle);
  Function& function(const void* stub_or_handle);
  // These give the context's own copy.
  Library& copy_for(const Context& context, Library& library);
  Function& function(const Context& context, const void* stub_or_handle);
  AllocationInfo symbol(const Context& context, const void* host_shadow);

  // Those of the libraries that are new since the last call, or that have gone since.
  std::vector<CompiledFunction> take_compiled_functions();

  bool has_managed_variables() const { return has_managed_variables_; }

 private:
  struct Variable {
    Library* library;
    std::string name;
  };
  struct LoadedText {
    Program* program;
    std::vector<std::string> kernels;
    uint64_t epoch;  // When a library last took it.
    const Program* twin;
  };
  using LoadedTexts = std::multimap<std::vector<std::string>, LoadedText>;
  LoadedTexts::iterator load_text(std::vector<std::string> texts, const Program* twin);
  Library& add(Code code, const Context* context, Library* original);
  void describe(const Library& library);
  const Code* compiled(std::span<const std::byte> bytes) const;

  Run& run_;
  std::list<Library> libraries_;
  std::set<const void*> live_libraries_;
  std::unordered_map<const void*, Function*> functions_;
  std::unordered_map<const void*, Variable> variables_;
  LoadedTexts loaded_texts_;
  std::map<std::string, Code> compiled_;
  std::set<const void*> described_;  // Wrappers and texts.
  std::vector<CompiledFunction> compiled_functions_;
  bool has_managed_variables_ = false;
};

}  // namespace simtcheck::sim::host
