// Host threads and the devices: one lock, and the ways in which the devices get to run.
#pragma once

#include <memory>
#include <mutex>

#include "sim/exec/system.h"
#include "sim/host/python.h"

namespace simtcheck::sim::host {

class Caller;
class Run;

enum class ThreadRole : uint8_t {
  unseen,  // It has not taken the lock yet.
  programs,
  watcher,  // Our own, which runs the devices for a silent host.
};

class Waiting {
 public:
  Waiting(Run& run, Caller& (*this_thread)());
  ~Waiting();

  // Runs the devices until the wait is over, and fails with the sticky error if one faults.
  // Other threads may make calls meanwhile, so references to streams, events and graphs do not survive this.
  void wait_for(const Wait& wait);

  // Runs the devices for a bounded time, and says whether the wait is over.
  bool poll(const Wait& wait);

  // Says that work was queued whose effect the host could see with no further call, in mapped memory or by a host
  // function. If the host then stays silent for long, a background thread runs the devices. That thread ends last,
  // so the process's state must never go.
  void watch_for_silent_host();

  bool has_other_threads() const;

  // The rest need no lock.
  DeviceMutex& mutex();  // For what is no call, and so no sign that the host is busy.
  uint64_t take_thread_id();
  void end_thread(const Caller& caller);
  void before_fork();
  void after_fork_in_parent();
  void after_fork_in_child();

 private:
  friend class CallLock;
  struct Threads;

  void note_company();
  void throw_if_faulted() const;
  void watch();
  bool retires();

  Run& run_;
  Caller& (*const this_thread_)();
  std::unique_ptr<Threads> threads_;
};

// Held for the length of a call.
class CallLock {
 public:
  explicit CallLock(Caller& caller);
  CallLock(const CallLock&) = delete;
  ~CallLock();

 private:
  const Caller& caller_;
};

}  // namespace simtcheck::sim::host
