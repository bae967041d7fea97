// Sees the host's own accesses to pinned, registered and managed memory, while there is work that it has not waited
// for. The pages are then closed. A fault opens one for a single instruction, so each access has its address and line.
//
// That is slow, so it is rationed. Past the ration a page stays open after its first read and first write, and a
// snapshot shows which other bytes changed. The same goes for pages that registered memory shares with other data.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "sim/host/access_log.h"
#include "sim/host/fault_signals.h"
#include "sim/host/pages.h"

namespace simtcheck::sim::host {

class Process;

class PageTraps final : FaultHandler {
 public:
  explicit PageTraps(Process& process) : process_(process) {}

  void begin_call(bool host_is_silent);
  void end_call();
  void memory_changed() { is_stale_ = true; }
  // All memory is about to go.
  void forget();

  // The kernel does not fault on a closed page: it fails the system call. So the allocation is kept open for as long
  // as one of these exists. It needs no lock, and does nothing for other memory.
  class Loan {
   public:
    // With no size, what the call does is not checked.
    explicit Loan(uint64_t address, uint64_t size = 0, bool writes = false);
    Loan(const Loan&) = delete;
    ~Loan();

    static bool may_be_needed();

   private:
    PageTraps* traps_ = nullptr;
    uint64_t allocation_ = 0;
  };

 private:
  static constexpr uint64_t kMostSteps = 4096;
  static constexpr uint64_t kMostClosings = 100'000;

  Next on_fault(const PageFault& fault) override;
  bool on_step() override;

  bool is_needed() const;
  void arm();
  void close(const AllocationInfo& allocation);
  void lift();
  void flush();

  Process& process_;
  AccessLog log_;
  std::map<uint64_t, Pages> closed_;  // By the allocation's address.
  std::set<uint64_t> breached_;       // Those of them with a page that was left open.
  std::multiset<uint64_t> lent_;
  std::vector<AccessLog::Snapshot> open_pages_;
  std::vector<AccessLog::Snapshot> shared_pages_;
  uint32_t next_ = 0;      // The first operation that was not queued when the last call ended.
  uint64_t openings_ = 1;  // Counts the times that whole allocations were opened.
  uint64_t steps_left_ = kMostSteps;
  uint64_t closings_left_ = kMostClosings;
  bool can_step_ = false;
  bool has_been_armed_ = false;
  bool is_armed_ = false;
  bool is_stale_ = false;  // Something that should be closed is not.
  bool host_is_silent_ = false;
};

}  // namespace simtcheck::sim::host
