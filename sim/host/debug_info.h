// The symbols and lines of the files that this process has loaded.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "sim/base/finding.h"

struct Dwfl;

namespace simtcheck::sim::host {

using ReturnAddresses = std::vector<uintptr_t>;  // Innermost first.
ReturnAddresses this_threads_stack();

class DebugInfo {
 public:
  // Libraries come and go. Those that stay keep what was read of them.
  void refresh();
  // The call at an address and those that it was inlined into. Nothing for the simulator's code or the C library's.
  const std::vector<SourceLine>& frames_at(uintptr_t address);
  // Of the program's own file.
  void for_each_function(const std::function<void(std::string_view name, uintptr_t address, uint64_t size)>& visit);

 private:
  std::shared_ptr<Dwfl> files_;
  std::map<std::pair<const void*, uintptr_t>, std::vector<SourceLine>> frames_;
};

}  // namespace simtcheck::sim::host
