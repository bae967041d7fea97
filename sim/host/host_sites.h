// Where the program made a call.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/finding.h"
#include "sim/host/python.h"
#include "sim/host/test_functions.h"

namespace simtcheck::sim::host {

class HostSites {
 public:
  // Keeps only the return addresses on this thread's stack, which is cheap. Under Python, the site is its line.
  HostSite capture();
  // The innermost frame of the user's own, with its callers: its line if there is debug information, and its function
  // if there are symbols. No address appears, so the result is the same in every run.
  SourceLine resolve(HostSite site);
  // The host's stub of a kernel is no frame of the user's. The mangled name must outlive this object.
  void add_kernel(std::string_view name) { unnamed_kernels_.push_back(name); }

  TestFunctions& tests();
  std::string test_of(HostSite site);

  Python python;

 private:
  struct Entry {
    const ReturnAddresses* stack;
    std::optional<SourceLine> source;
  };

  bool is_kernel_name(const std::string& name);
  SourceLine users_frames(const ReturnAddresses& stack);

  std::map<ReturnAddresses, HostSite> sites_;
  std::map<std::pair<std::string, uint32_t>, HostSite> python_sites_;
  std::vector<Entry> entries_;                     // By site, less one.
  std::vector<std::string_view> unnamed_kernels_;  // Demangling waits for a report.
  std::set<std::string> kernel_names_;
  DebugInfo debug_info_;
  std::optional<TestFunctions> tests_;
};

}  // namespace simtcheck::sim::host
