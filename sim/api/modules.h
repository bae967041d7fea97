// Device code, by the host addresses and handles that the program knows it by.
#pragma once

#include <list>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "sim/exec/system.h"

namespace simtcheck::sim::runtime {

struct Library;

// Its address is its cudaKernel_t.
struct Function {
  Kernel& kernel();  // Loads the library on first use.
  uint32_t max_threads();
  uint32_t dynamic_shared_limit();

  Library* library = nullptr;
  std::string name;
  Kernel* loaded = nullptr;
  std::optional<uint32_t> chosen_shared_limit;
  int carveout = -1;
};

// A fat binary of the program's, or what cudaLibraryLoadData was given.
struct Library {
  // `wanted` is the kernel or variable to name if there is no PTX to run.
  Program& program(std::string_view wanted);
  std::optional<AllocationInfo> variable(std::string_view name);

  const void* wrapper = nullptr;
  Program* loaded = nullptr;
  std::list<Function> functions;
  std::vector<std::pair<void**, std::string>> managed;  // The host's pointer to each __managed__ variable.
};

class Registry {
 public:
  Library& add_fat_binary(const void* wrapper);
  Library& add_ptx(std::vector<std::string> texts);
  void add_function(Library& library, const void* host_stub, std::string name);
  void add_variable(Library& library, const void* host_shadow, std::string name);
  void add_managed_variable(Library& library, void** host_pointer, std::string name);
  // Queued work and graphs may still refer to its functions, so only its names go.
  void remove(Library& library);

  // These fail with the CUDA error for a bad argument.
  Library& library(const void* handle);
  Function& function(const void* stub_or_handle);
  AllocationInfo symbol(const void* host_shadow);

  // True for the name of a kernel's stub on the host. Its mangling may differ from the kernel's, and debug information
  // may give no more than its identifier.
  bool is_kernel_name(const std::string& name);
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
  };
  LoadedText& load_text(std::vector<std::string> texts);

  std::list<Library> libraries_;
  std::set<const void*> live_libraries_;
  std::unordered_map<const void*, Function*> functions_;
  std::unordered_map<const void*, Variable> variables_;
  std::vector<const Function*> unnamed_kernels_;  // Demangling waits for a report.
  std::set<std::string> kernel_names_;
  std::multimap<std::vector<std::string>, LoadedText> loaded_texts_;
  bool has_managed_variables_ = false;
};

Registry& registry();

}  // namespace simtcheck::sim::runtime
