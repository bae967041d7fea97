#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "sim/exec/context.h"
#include "sim/exec/events.h"
#include "sim/exec/watches.h"
#include "sim/memory/global_memory.h"
#include "sim/order/ordering.h"
#include "sim/schedule/scheduler.h"

namespace simtcheck::sim {

// Unwinds out of the interpreter. Any finding has been reported.
struct DeviceFault {
  Fault fault;
};

constexpr uint64_t kDefaultStackLimit = 1024;

// What malloc draws on in device code.
struct DeviceHeap {
  uint64_t size = 8 << 20;
  uint64_t used = 0;
};

struct Operation;
class Director;
class Streams;

// The parts that all the kernels of one run share.
struct Machine {
  Machine(const Options& options, FindingSink& findings, GlobalMemory& memory, Linker& linker, Scheduler& scheduler);

  // For what no GPU could go on from.
  [[noreturn]] void fail(Fault fault, Finding finding);
  [[noreturn]] void fail(const IllegalAccess& access);

  Storage& allocate_zeroed(uint64_t size);
  void release(Storage& storage, std::string_view freed_by, HostSite site);

  const Options options;
  FindingSink& findings;
  GlobalMemory& memory;
  Linker& linker;
  Scheduler& scheduler;
  std::optional<order::Ordering> ordering;  // With checks off there is none, and every load is fresh.
  Observers observers;
  bool follows_every_step = false;  // As if every frame were followed.
  bool runs_a_share = false;        // Of one launch. See spread.h.
  void (*add_observers)(Machine&) = nullptr;
  Director* director = nullptr;
  std::atomic<uint64_t>* instruction_total = nullptr;
  // A search calls this before its first decision. It may return other choices to force.
  std::function<std::optional<std::vector<Choice>>()> before_deciding;
  Watches watches;
  DeviceHeap heap;
  std::vector<Image> images;  // By handle, from 1.
  // For kernels that queue work themselves.
  Streams* streams = nullptr;
  std::function<std::unique_ptr<Operation>(const Symbol&, const LaunchShape&, std::span<const std::byte>, HostSite)>
      make_launch;
  uint64_t stack_limit = kDefaultStackLimit;
  const StreamClock* awaited = nullptr;  // The host does nothing until it is ordered after this.
  std::optional<Finding> abort;          // A trap or failed assert, to report unless the program does.
};

}  // namespace simtcheck::sim
