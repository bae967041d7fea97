// A suite's process, with a socket to it.
#pragma once

#include <atomic>
#include <optional>

#include "fuzz/campaign/trial.h"
#include "fuzz/suite/line_socket.h"
#include "runner/process.h"
#include "runner/stopwatch.h"

namespace simtcheck::fuzz {

// The process ends with this object, and with the thread that made it.
class SuiteProcess {
 public:
  // Why no line came.
  struct Ended {
    bool timed_out = false;
    bool from_outside = false;  // By a signal that the suite does not bring on itself.
    std::string how;            // "signal 11 (Segmentation fault)", "exit status 3"
  };

  SuiteProcess(const Suite& suite, const std::atomic<bool>* cancelled);

  void write(std::string_view text) const { socket_->write(text); }
  void start_watchdog(double seconds);
  // Throws Ended or runner::Interrupted, and the process is then gone.
  std::string read();

 private:
  bool wait_for_input();
  bool is_cancelled() const;

  std::optional<LineSocket> socket_;
  std::optional<runner::Process> process_;
  const std::atomic<bool>* cancelled_;
  runner::Stopwatch watchdog_;
  double allowed_seconds_ = 0;
  bool timed_out_ = false;
};

}  // namespace simtcheck::fuzz
