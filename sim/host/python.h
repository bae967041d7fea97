// The CPython that this process is, if simtcheck's Python package has said so. Its functions are looked up by name,
// and none of them runs Python code.
#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sim/base/finding.h"

namespace simtcheck::sim::host {

class Python {
 public:
  // Files whose paths hold one of `library_marks` are not the user's. Throws Refused before Python 3.10.
  void follow(std::vector<std::string> library_marks);
  void stop_following() { functions_ = nullptr; }
  bool is_followed() const { return functions_ != nullptr; }

  // The innermost line of the user's on this thread's stack. It takes the interpreter's lock.
  std::optional<SourceLine> calling_line() const;

 private:
  friend class DeviceMutex;
  struct Functions;

  bool is_library(std::string_view file) const;

  const Functions* functions_ = nullptr;
  std::vector<std::string> library_marks_;
};

// The thread that holds this may ask for the interpreter's lock, so one that waits for this lets go of that meanwhile.
class DeviceMutex {
 public:
  explicit DeviceMutex(const Python& python) : python_(python) {}

  void lock();
  bool try_lock() { return mutex_.try_lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  const Python& python_;
  std::recursive_mutex mutex_;  // Recursive for the sake of a host function that forks.
};

}  // namespace simtcheck::sim::host
