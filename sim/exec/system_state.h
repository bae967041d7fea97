// What lies behind a System: how a run starts, how work is made and queued, and how the device runs and stops.
#pragma once

#include <deque>
#include <map>

#include "sim/exec/streams.h"

namespace simtcheck::sim {

struct System::State {
  static constexpr uint64_t kUnlimited = ~uint64_t{0};
  static constexpr uint64_t kTurnsInSlice = 256;

  struct Viewers {
    uint32_t from_operation;
    uint64_t address;
    uint32_t devices;
  };

  State(FindingSink& findings, void (*add_observers)(Machine&)) : findings(findings), add_observers(add_observers) {}

  void annotate(RecordedChoice& choice) const;
  void make_machine(const Options& options);
  void start_again();
  bool follows_version_1() const;
  BlockNeeds needs_of(Kernel& kernel, uint32_t threads, uint32_t dynamic_shared);
  KernelCode& code_of(Kernel& kernel);
  Kernel& kernel_of(const Symbol& symbol);
  std::unique_ptr<Operation> make_launch(Kernel& kernel, const LaunchShape& shape,
                                         std::vector<std::vector<std::byte>> arguments, HostSite site);
  std::unique_ptr<Operation> make_child(const Symbol& symbol, const LaunchShape& shape,
                                        std::span<const std::byte> packed, HostSite site);
  void submit(Stream stream, Call call, std::function<void(const StreamOperation&)> action, bool calls_program = false);
  void submit(Stream stream, std::unique_ptr<Operation> operation);
  Streams::Result run(const StreamClock& clock, uint64_t turns, bool may_stall);
  bool wait(const Wait& wait, uint64_t turns, bool may_stall);
  void stop(Fault why);
  uint32_t marking_at() const;
  void apply_pool_marks(uint32_t operation);
  void admit_viewers(uint32_t operation);

  FindingSink& findings;
  void (*add_observers)(Machine&);
  GlobalMemory memory;
  Linker linker{memory};
  DecodeSettings settings;
  uint32_t next_site = 0;
  std::map<const Symbol*, Kernel> kernels;
  std::vector<Kernel*> launched;
  uint64_t launches = 0;
  uint64_t checked_launches = 0;
  uint64_t bytes_to_free = 0;  // By queued operations.
  std::atomic<uint64_t>* instruction_total = nullptr;
  std::function<void()> before_running;
  std::function<std::optional<std::vector<Choice>>()> before_deciding;
  std::unique_ptr<Strategy> strategy;
  std::optional<Scheduler> scheduler;
  std::optional<Machine> machine;
  Context context;
  std::optional<Streams> streams;
  std::multimap<uint32_t, AllocationInfo> pool_marks;
  std::deque<Viewers> new_viewers;
  Fault fault = Fault::none;
};

}  // namespace simtcheck::sim
