// One host thread's part in a launch. See spread.h.
#pragma once

#include <functional>
#include <map>

#include "sim/exec/machine.h"
#include "sim/memory/ledger.h"

namespace simtcheck::sim {

// Any call may throw NeedsOneThread, or whatever a launch throws.
class Share final : private FindingSink {
 public:
  // It only reads `whole` and `launch`.
  Share(const Machine& whole, const Launch& launch, Ledger& ledger);

  // By their places in the order of starting. `between_turns` is called now and then.
  void run_blocks(uint64_t begin, uint64_t end, const std::function<void()>& between_turns);

  uint64_t instructions() const { return context_.instructions; }
  uint64_t cycles() const { return context_.cycles(); }

 private:
  void report(Finding finding) override;
  Storage* mirror_of(Storage& original);
  void run_block(const std::function<void()>& between_turns);

  order::OwnViews views_;
  Ledger& ledger_;
  const StreamOperation& operation_;
  GlobalMemory memory_;
  Scheduler scheduler_;
  Machine machine_;
  std::map<const Storage*, Storage> mirrors_;
  Context context_;
  Launch launch_;
  uint64_t next_pause_ = 0;
};

}  // namespace simtcheck::sim
