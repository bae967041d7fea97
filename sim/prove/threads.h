// What the director keeps of each block and thread.
#pragma once

#include "sim/prove/cycles.h"
#include "sim/prove/decisions.h"

namespace simtcheck::sim::prove {

// A thread's access, while it stands at the gate.
struct Wait {
  std::shared_ptr<History> history;  // As last seen. It may be null, or retired.
  uint32_t first_serial = 0;         // It has passed up the writes before this one.
  std::vector<Bytes> idle_values;    // Each only brings the thread back here.
  bool sleeps = false;

  bool is_idle(const Bytes& value) const { return std::ranges::count(idle_values, value) != 0; }
};

// What it takes to undo a read.
struct LastRead {
  Wait wait;
  uint64_t address = 0;
  BlockOrder::Checkpoint order;
  View causes;
  std::optional<Decisions::Id> decision;
  bool was_forced = false;
};

struct ThreadState {
  BlockId number = 0;  // See Event::name.
  Epoch events = 0;
  uint64_t decisions = 0;
  Wait wait;
  std::unique_ptr<LastRead> last_read;
  std::shared_ptr<const Cycle> parked_in;
};

struct BlockState final : Attachment {
  static BlockState* find(const BlockIdentity& block) {
    return static_cast<BlockState*>(static_cast<const Block&>(block).direction.get());
  }
  static BlockState& of(Block& block) { return attached<BlockState>(block.direction); }

  ThreadState& thread(uint32_t warp, int lane) { return threads[warp * kWarpSize + lane]; }
  View causes_of(uint32_t warp, LaneMask lanes) const { return causes.of_block() | causes.gather(warp, lanes); }

  std::unordered_map<uint32_t, ThreadState> threads;
  order::ThreadViews causes;
  CycleFinder cycles;
};

// Keeps the causes and the cycles of blocks up to date with what their threads do between gates.
class ThreadFollower {
 public:
  static void meet(const Context& context, const Step& step, LaneMask lanes);

  void on(const StepAccess& access) const;
  void on(const BarrierCompleted& event) const;
  void on(const BlockStarted& event) const;
  void on(const Fenced& event) const;
  void on(const BulkAccess& access) const { note_effect(access.thread); }
  void on(const CountedArrival& event) const { note_effect(event.threads); }
  void on(const ClusterArrived& event) const { note_effect(event.threads); }
  void on(const ClusterAwaited& event) const { note_effect(event.threads); }
  void on(const CopiesCommitted& event) const { note_effect(event.threads); }
  void on(const ProductsCommitted& event) const { note_effect(event.threads); }
  void on(const Undetermined& event) const { note_effect(event.threads); }

  static void note_effect(const Threads& threads);
};

}  // namespace simtcheck::sim::prove
