// The executable and the shared libraries of this process, as files.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace simtcheck::sim::loader {

struct LoadedFile {
  std::string path;  // To open it by.
  std::string name;  // To show.
  uintptr_t bias = 0;
  bool is_executable = false;
};

// The path is empty if no file holds the address.
LoadedFile file_at(const void* address);
LoadedFile executable();

bool has_symbol_table(const LoadedFile& file);

// Visits each function that the file defines, local and hidden ones too. A stripped file has none.
void for_each_function(const LoadedFile& file,
                       const std::function<void(std::string_view name, uintptr_t address)>& visit);

}  // namespace simtcheck::sim::loader
