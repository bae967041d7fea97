// Starts every process that the command starts.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <future>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace simtcheck::runner {

using Environment = std::map<std::string, std::string>;

// How often a wait for a process looks up, for a signal or the time.
constexpr std::chrono::milliseconds kTick{50};

// One of the new process's descriptors: a copy of another, or a file that it opens. They are made in order.
struct Redirection {
  int descriptor;
  std::variant<int, std::string> source;
};

struct Invocation {
  std::vector<std::string> words;
  bool search_path = true;  // For a program with no slash in its name.
  Environment environment;  // Changes to ours.
  std::vector<Redirection> redirections;
  // It then hears no Ctrl-C from the terminal, and cannot read from there. What it starts is signalled with it.
  bool own_group = false;
};

struct Exit {
  int status = 0;  // 128 plus the signal, if one ended the process.
  int signal = 0;
};

// The process ends with this object. One thread uses it.
class Process {
 public:
  // Throws std::system_error if the program cannot be started.
  explicit Process(const Invocation& invocation);
  Process(const Process&) = delete;
  ~Process();

  bool ends_within(std::chrono::milliseconds time);
  void send(int signal) const;
  // Waits for the end. After this, none of the three may be called. Throws std::system_error if the status was lost.
  Exit reap();

 private:
  bool wait_for_status(int& status);

  std::string name_;
  bool own_group_;
  pid_t id_;  // 0 once it is reaped.
  std::future<void> ended_;
};

}  // namespace simtcheck::runner
