// The host's accesses to memory that it shares with the device, kept until the simulator can be told of them.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/exec/system.h"

namespace simtcheck::sim::host {

class AccessLog {
 public:
  // Bytes as they were, so that those which the host changes show.
  struct Snapshot {
    // It is empty if the program has unmapped them.
    Snapshot(uint64_t address, uint64_t size, HostSite site);

    uint64_t address;
    HostSite site;
    std::vector<std::byte> bytes;
  };

  // `next` is the number of the first operation that was not queued yet.
  void add(const HostAccess& access, uint32_t next);
  void add_changes(const Snapshot& before, uint32_t next);
  bool empty() const { return entries_.empty(); }

  // A host that has fallen silent after reading a word again and again is waiting for it to change.
  void flush(System& system, bool host_is_silent);
  void clear();

 private:
  struct Entry {
    HostAccess access;
    uint32_t next;
  };

  std::vector<Entry> entries_;
  std::map<uint64_t, uint32_t> reads_;  // How many, by address.
  std::set<uint64_t> polled_;
};

}  // namespace simtcheck::sim::host
