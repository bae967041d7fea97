// Which spinning warps a change to memory wakes.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <vector>

#include "sim/exec/warp.h"
#include "sim/memory/global_memory.h"
#include "sim/schedule/scheduler.h"

namespace simtcheck::sim {

class Watches {
 public:
  explicit Watches(Scheduler& scheduler) : scheduler_(scheduler) {}

  Watcher& enrol(Warp& warp);
  void dismiss(Watcher& watcher);
  void dismiss_all();

  void add(Watcher& watcher, Storage& storage, uint64_t offset, uint64_t size);
  void wake(Storage& storage, uint64_t offset, uint64_t size);
  // For when the host has run, and may have written what a warp spins on.
  void wake_for_host(const GlobalMemory& memory);
  bool host_could_wake_any() const { return !host_watched_.empty(); }

 private:
  void wake(Warp& warp);

  Scheduler& scheduler_;
  std::deque<Watcher> watchers_;
  std::vector<Watcher*> spare_;
  std::set<uint64_t> host_watched_;  // Allocations with watches that the host can write unseen.
};

}  // namespace simtcheck::sim
