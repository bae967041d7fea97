// Stands in for the caching allocator of a framework, and holds programs to its rules. A released block may be handed
// to the next tensor of its stream at once, unless other streams were recorded for it. Here no address is used twice:
// the block is freed where it could have been reused, and the new tensor must wait for what came before the release.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/exec/system.h"
#include "sim/host/handles.h"

namespace simtcheck::sim::host {

class Caller;
class Process;

class TensorMemory {
 public:
  struct Usage {
    uint64_t bytes = 0;
    uint64_t peak = 0;
  };

  explicit TensorMemory(Process& process) : process_(process) {}

  uint64_t allocate(const Caller& caller, uint64_t size, Handle stream);
  void record_stream(const Caller& caller, uint64_t address, Handle stream);
  void release(const Caller& caller, uint64_t address);
  // Waits for the devices, and frees what has been released.
  void empty_cache();
  void forget() { blocks_.clear(), pools_.clear(), usage_.clear(); }

  Usage& usage(int device) { return usage_[device]; }

  // Gives a finding about one of these frees the advice that fits it.
  static void advise(Finding& finding);

 private:
  // A stream, and whether the blocks are large. Small and large ones never stand in for each other.
  using PoolKey = std::pair<Handle, bool>;
  struct Block {
    PoolKey pool;
    uint64_t size;
    int device;
    std::set<Handle> recorded;
  };
  struct Released {
    uint64_t address;
    HostSite site;
    StreamClock recorded_work;
  };
  struct Pool {
    std::vector<Released> released;
    uint32_t operations_before_release = 0;
  };

  void free_released(Handle stream, Pool& pool);

  Process& process_;
  std::map<uint64_t, Block> blocks_;
  std::map<PoolKey, Pool> pools_;
  std::map<int, Usage> usage_;
  Handle late_frees_ = Handle::none;  // A stream for those that wait for recorded streams, and hold up no other.
};

}  // namespace simtcheck::sim::host
