// What execution tells its observers. Observers never change control flow, and instructions know no observer.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/finding.h"
#include "sim/base/stream_clock.h"
#include "sim/isa/instruction.h"
#include "sim/memory/region.h"

namespace simtcheck::sim {

enum class Order : uint8_t { plain, relaxed, acquire, release, acq_rel, sc };
enum class Scope : uint8_t { block, device };  // .cluster is a block; .sys is the device, as there is only one.
enum class Effect : uint8_t { read, write, update };

// A decoded memory instruction or fence. Sites live as long as the simulator.
struct Site {
  uint32_t id = 0;  // Dense, over all kernels.
  Effect effect = Effect::read;
  Order order = Order::plain;
  Scope scope = Scope::device;
  uint8_t size = 0;          // Bytes for each lane, up to 32. A vector is one access.
  bool is_volatile = false;  // Also Order::relaxed.
  bool polls = false;        // A load that decides whether a loop with no store in it goes round again.
  bool reduction = false;    // `red`: its read acquires nothing.
  bool async = false;        // A half of a cp.async, in flight until its thread waits for it.
  SourceLine source;
};

// A launch, copy, memset, free or host function. One `after` another is ordered after all that the other did.
struct StreamOperation {
  uint32_t number = 0;  // Dense, in the order of submission.
  uint32_t stream = 0;
  uint32_t sequence = 0;  // It is over for every clock with clock[stream] > sequence.
  StreamClock after;
  std::string_view name;  // The kernel's, mangled, or the runtime function's. It lives as long as the simulator.
  HostSite host = HostSite::none;
  bool is_kernel = false;
  std::array<uint32_t, 3> grid{};
  std::array<uint32_t, 3> block{};
  bool checked = true;  // An unchecked kernel still synchronises others, but its accesses are never reported.
  // True if the kernel or its callees may run one of these:
  bool has_strong_loads = false;  // An atomic or volatile load, not counting read-modify-writes.
  bool has_ordering = false;      // A fence, an acquire or a release.
};

std::string block_name(const StreamOperation& launch, uint64_t block);
// "block (2,0,0) thread (0,0,0)"
std::string thread_name(const StreamOperation& launch, uint64_t block, uint32_t thread);
// Fills the finding's `variable`, `memory` and `allocated`.
void describe_memory(Finding& finding, const Region& region, uint64_t offset);

struct BlockIdentity {
  const StreamOperation* launch = nullptr;  // Valid until on_operation_end.
  uint64_t index = 0;                       // Linear, in the grid.
  uint32_t threads = 0;
  std::unique_ptr<Attachment> ordering;  // The race checker's.
};

struct Threads {
  BlockIdentity* block;
  uint32_t warp;
  LaneMask lanes;
};

// The lanes of one instruction that fall in one region of shared or global memory, in bounds and aligned.
// They take effect in lane order. Shared regions belong to one block, and are reused with their `history` after it
// ends.
struct WarpAccess {
  const Site* site;
  Threads threads;
  Region* region;
  const uint64_t* address;  // By lane. Less region->address, it is the offset.
  bool contiguous;          // The lanes have no gaps, and each starts where the one before ends.
  // By lane, `site->size` bytes each; null for an async access.
  // A plain read has neither. A strong read has `values`, the latest, which the memory model may replace.
  // A write has `values` and is announced before memory changes. An update has both, and is announced after.
  std::byte* values;
  const std::byte* before;
};

// The shared or global side of a bulk copy by one lane, in flight until its mbarrier's phase or its bulk group ends.
struct BulkAccess {
  const Site* site;
  Threads thread;
  Region* region;
  uint64_t offset;
  uint64_t size;
  uint64_t mbarrier;  // Its shared address, or 0 for the thread's bulk group.
};

enum class RangeEffect : uint8_t { read, write, free };

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void on_operation_start(const StreamOperation&) {}
  virtual void on_operation_end(const StreamOperation&) {}
  // Every operation that has not started, or is not submitted yet, comes after this clock.
  virtual void on_settled(const StreamClock&) {}
  // A copy, memset or free, all at once between its start and end. A freed region is gone after the call.
  virtual void on_range(const StreamOperation&, Region&, uint64_t /*offset*/, uint64_t /*size*/, RangeEffect) {}
  // A pool allocator handed these bytes out again: their past no longer matters.
  virtual void on_recycled(Region&, uint64_t /*offset*/, uint64_t /*size*/) {}

  virtual void on_block_start(BlockIdentity&) {}
  virtual void on_block_end(BlockIdentity&) {}
  virtual void on_exit(const Threads&) {}

  virtual void on_access(const WarpAccess&) {}
  virtual void on_fence(const Threads&, const Site&) {}
  virtual void on_warp_sync(const Threads&) {}  // bar.warp.sync. Shuffles and votes order nothing.
  // `bar.arrive`: the threads release to the barrier and go on.
  virtual void on_barrier_arrive(const Threads&, uint32_t /*barrier*/) {}
  // `waiting` has a mask for each warp. With `whole_block`, that is every thread that has not exited.
  virtual void on_barrier_complete(BlockIdentity&, uint32_t /*barrier*/, std::span<const LaneMask> /*waiting*/,
                                   bool /*whole_block*/) {}

  // An mbarrier is named by its shared address. An arrival releases to the current phase, and a wait that succeeds
  // acquires all completed phases. Only `init` is also announced as an access.
  virtual void on_mbarrier_init(const Threads&, uint64_t /*mbarrier*/) {}
  virtual void on_mbarrier_arrive(const Threads&, uint64_t /*mbarrier*/) {}
  virtual void on_mbarrier_complete(BlockIdentity&, uint64_t /*mbarrier*/) {}
  virtual void on_mbarrier_wait(const Threads&, uint64_t /*mbarrier*/) {}

  // Async copies move their data when issued; only the checkers know that they are still in flight.
  virtual void on_bulk_access(const BulkAccess&) {}
  virtual void on_async_commit(const Threads&, bool /*bulk*/) {}
  virtual void on_async_wait(const Threads&, bool /*bulk*/, uint32_t /*groups_left*/) {}
  // cp.async.mbarrier.arrive: the threads' earlier cp.async copies are over when the current phase is.
  virtual void on_async_arrive(const Threads&, uint64_t /*mbarrier*/) {}
};

// The schedule's say in which store a strong load sees.
class StaleChooser {
 public:
  virtual ~StaleChooser() = default;
  // The memory model allows `lane` of the running warp any of the latest `allowed` stores, where allowed > 1.
  // Returns how many places before the latest it reads. Staleness is bounded here, not in the model.
  virtual uint32_t choose_age(int lane, uint32_t allowed) = 0;
};

}  // namespace simtcheck::sim
