// Where the program made a runtime call.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sim/base/finding.h"

namespace simtcheck::sim::runtime {

class HostSites {
 public:
  // Keeps only the return addresses on this thread's stack, which is cheap.
  HostSite capture();
  // The innermost frame of the user's own: its line if there is debug information, and its function if there are
  // symbols. No address appears, so the result is the same in every run.
  SourceLine resolve(HostSite site);

 private:
  using Stack = std::vector<uintptr_t>;
  struct Entry {
    const Stack* stack;
    std::optional<SourceLine> source;
  };

  std::map<Stack, HostSite> sites_;
  std::vector<Entry> entries_;  // By site, less one.
};

}  // namespace simtcheck::sim::runtime
