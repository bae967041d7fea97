// All that the instructions of one run share.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/check/uninitialized.h"
#include "sim/exec/block.h"
#include "sim/exec/launch.h"
#include "sim/memory/global_memory.h"
#include "sim/profile/profiler.h"
#include "sim/schedule/scheduler.h"

namespace simtcheck::sim {

// Unwinds out of the interpreter. Any finding has been reported.
struct DeviceFault {
  Fault fault;
};

// Where execution is. Hoisted steps have no warp, and the launch's and shape's no block.
struct Context : Registers {
  Machine* machine = nullptr;
  Launch* launch = nullptr;
  Block* block = nullptr;
  Warp* warp = nullptr;
  Frame* frame = nullptr;
  uint32_t warp_index = 0;
  int64_t quantum = 0;         // Visible operations left in this turn.
  int64_t turn_length = 0;     // How many it began with.
  bool must_reselect = false;  // An instruction has asked the interpreter to take another look.
  bool wants_yield = false;
  LaneMask read_absent_lane = 0;  // Of the last shuffle.

  Threads threads(LaneMask lanes) const { return {block, warp_index, lanes}; }
  uint32_t visible_done() const { return turn_length - quantum; }
};

inline Context& context_of(Registers& registers) { return static_cast<Context&>(registers); }
inline const Step& step_of(const Instruction& instruction) { return static_cast<const Step&>(instruction); }

// The signs of life that the step budgets go by.
struct Progress {
  uint64_t polls_since_change = 0;
  uint64_t polls_since_result = 0;  // Since a plain store to global memory, or an exit.
  uint64_t instructions_at_exit = 0;
};

class Machine final : public StaleChooser {
 public:
  Machine(const Options& options, FindingSink& findings, GlobalMemory& memory, Linker& linker);

  void start_checkers();
  // After a fault or a device reset. It keeps the schedule and the counts.
  void forget_work();

  template <class... Parameters, class... Arguments>
  void notify(void (Observer::*event)(Parameters...), Arguments&&... arguments) {
    if (observer) (observer.get()->*event)(std::forward<Arguments>(arguments)...);
  }

  // Simulated time goes by visible operations alone, so it does not depend on how the code was decoded.
  uint64_t cycles() const { return cycles_before_turn + kCyclesPerOperation * context.visible_done(); }
  uint32_t choose_age(int lane, uint32_t allowed) override;
  Storage& allocate_zeroed(uint64_t size);
  void release(Storage& storage, std::string_view freed_by, HostSite site);

  // Reports once for each step, or pair of steps, and only in a checked kernel.
  bool first_report(const Step& step, const Step* other = nullptr);
  [[noreturn]] void fail(Fault fault, Finding finding);

  static constexpr uint64_t kCyclesPerOperation = 16;
  static constexpr uint64_t kCyclesPerNanosecond = 2;

  const Options options;
  FindingSink& findings;
  GlobalMemory& memory;
  Linker& linker;
  Scheduler scheduler;
  Context context;
  std::unique_ptr<Observer> observer;
  std::optional<Profiler> profiler;
  UninitializedChecker uninitialized;
  const bool counts_steps;

  uint64_t launches = 0;
  uint64_t instructions = 0;
  uint64_t cycles_before_turn = 0;
  uint64_t heap_size = 8 << 20;
  uint64_t heap_used = 0;
  Progress progress;
  const Step* last_step = nullptr;  // For recorded choices.
  std::string_view last_kernel;
  std::deque<Watcher> watchers;
  std::vector<Watcher*> spare_watchers;
  std::set<uint64_t> host_watched;  // Allocations with watches that the host can write unseen.

 private:
  void annotate(RecordedChoice& choice) const;

  std::set<std::pair<const Step*, const Step*>> reported_;
  uint64_t stale_chosen_at_ = 0;  // The cycle; all lanes of one load share a choice.
  uint32_t stale_age_ = 0;
};

Location locate(const Warp& warp, int lane, const Step& step, std::string action);

}  // namespace simtcheck::sim
