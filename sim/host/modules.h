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

  Library* library = nullptr;
  std::string name;
  Kernel* loaded = nullptr;
  std::optional<uint32_t> chosen_shared_limit;
  int carveout = -1;
};

// A fat binary of the program's, or code that it loaded itself. Its address is its handle.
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
};

class Registry {
 public:
  explicit Registry(Run& run) : run_(run) {}

  // This only takes note: nothing is read until it is used.
  Library& add_fat_binary(const void* wrapper);
  // PTX or a fat binary, loaded at once.
  Library& add_image(const void* image);
  Library& add_file(const char* path);
  void add_function(Library& library, const void* host_stub, std::string name);
  void add_variable(Library& library, const void* host_shadow, std::string name);
  void add_managed_variable(Library& library, void** host_pointer, std::string name);
  // Queued work and graphs may still refer to its functions, so only its names go.
  void remove(Library& library);

  // These fail for what was never added, or has been removed.
  Library& library(const void* handle);
  Function& function(const void* stub_or_handle);
  AllocationInfo symbol(const void* host_shadow);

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
  Library& add_ptx(std::vector<std::string> texts);

  Run& run_;
  std::list<Library> libraries_;
  std::set<const void*> live_libraries_;
  std::unordered_map<const void*, Function*> functions_;
  std::unordered_map<const void*, Variable> variables_;
  std::multimap<std::vector<std::string>, LoadedText> loaded_texts_;
  bool has_managed_variables_ = false;
};

Registry& registry();

}  // namespace simtcheck::sim::host
