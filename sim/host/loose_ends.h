// What is a finding only if it still stands when the program ends: errors that it never saw, and leaks.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/base/finding.h"
#include "sim/host/error.h"

namespace simtcheck::sim::host {

class Caller;
class Process;

class UnseenErrors {
 public:
  // A launch with <<<>>> returns nothing, so only that thread's last error tells of it.
  void add_launch(const Caller& caller, const Failure& failure, std::string_view error_name);
  void add_abort(Finding finding) { abort_ = std::move(finding); }

  void notice_launches(uint64_t thread) { launches_.erase(thread); }
  void notice_abort() { abort_.reset(); }

  size_t size() const { return launches_.size() + (abort_ ? 1 : 0); }
  std::vector<Finding> findings() const;

 private:
  std::map<uint64_t, std::map<HostSite, Finding>> launches_;
  std::optional<Finding> abort_;
};

// One for each call that made device or managed memory which is still there.
std::vector<Finding> leaks(const Process& process);

}  // namespace simtcheck::sim::host
