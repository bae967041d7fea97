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
  Watches(Scheduler& scheduler, const Schedule& schedule);

  Watcher& enrol(Warp& warp);
  void dismiss(Watcher& watcher);
  void dismiss_all();

  uint64_t take_place() { return ++places_; }  // See SpinProbe::waiting_since.

  void add(Watcher& watcher, Storage& storage, uint64_t offset, uint64_t size);
  void wake(Storage& storage, uint64_t offset, uint64_t size);
  // For when the host has run, and may have written what a warp spins on.
  void wake_for_host(const GlobalMemory& memory);
  bool host_could_wake_any() const { return !host_watched_.empty(); }

 private:
  void wake(Warp& warp);
  void queue_woken();

  Scheduler& scheduler_;
  const bool thins_crowds_;
  uint64_t places_ = 0;
  std::vector<Warp*> woken_;
  std::deque<Watcher> watchers_;
  std::vector<Watcher*> spare_;
  std::set<uint64_t> host_watched_;  // Allocations with watches that the host can write unseen.
};

}  // namespace simtcheck::sim
