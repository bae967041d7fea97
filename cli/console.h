#pragma once

#include <unistd.h>

#include <iostream>
#include <string>

#include "runner/stopwatch.h"

namespace simtcheck::cli {

// Progress on standard error: one line that is redrawn on a terminal, and a line now and then in a log.
class Console {
 public:
  void say(const std::string& line) const { std::cerr << (terminal_ ? kEraseLine : "") + line + '\n'; }

  void progress(const std::string& status) {
    if (terminal_) {
      std::cerr << kEraseLine + status;
    } else if (since_logged_.seconds() >= 10) {
      since_logged_ = {};
      say(status);
    }
  }

  // The same on a terminal only, where the program's own output may overwrite it.
  void hint(const std::string& status) const { std::cerr << (terminal_ ? kEraseLine + status + '\r' : ""); }

  void clear() const { std::cerr << (terminal_ ? kEraseLine : ""); }

 private:
  static constexpr const char* kEraseLine = "\r\033[K";

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  runner::Stopwatch since_logged_;
};

}  // namespace simtcheck::cli
