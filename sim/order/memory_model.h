// Strong accesses and fences: which store a load sees, and what it acquires from it.
//
// Rule: a load may see any recent store that coherence, happens-before and the order of fence.sc allow.
// Blind spots: stores take effect in the order that they run, and a load never sees one that has yet to run. A thread
// that comes after a fence.sc sees all that any fence.sc has published so far, even a later one. The lanes of a warp
// share what they have seen.
#pragma once

#include "sim/memory/region.h"
#include "sim/order/block_order.h"
#include "sim/order/history_budget.h"
#include "sim/order/locations.h"

namespace simtcheck::sim::order {

// The schedule's say in which store a strong load sees.
class StaleChooser {
 public:
  // The memory model allows `lane` any of the latest `allowed` stores, where allowed > 1. Returns how many places
  // before the latest it reads. Staleness is bounded here, not in the model.
  virtual uint32_t choose_age(int lane, uint32_t allowed) = 0;

 protected:
  ~StaleChooser() = default;
};

class MemoryModel {
 public:
  explicit MemoryModel(const Timeline& timeline) : timeline_(timeline) {}

  // Returns the lanes that were given a stale value.
  LaneMask load(const WarpAccess& access, BlockOrder& block, Locations& locations, StaleChooser& chooser);
  void store(const WarpAccess& access, BlockOrder& block, Locations& locations);
  void fence(BlockOrder& block, const Group& group, const Site& site);
  void end_block(const BlockOrder& block) { releasing_blocks_.erase(block.id()); }

 private:
  // What the lanes of one store instruction have in common.
  struct Storing {
    const WarpAccess& access;
    BlockOrder& block;
    Locations& locations;
    Epoch epoch;
    Position start;
    bool keeps_history;
    bool may_release;
    View news;
  };

  LaneMask load_from(AtomicLocation& location, const WarpAccess& access, BlockOrder& block, LaneMask lanes, View& news,
                     StaleChooser& chooser);
  bool warp_saw(const Store& store, const BlockOrder& block, uint32_t warp) const;
  void take(const AtomicLocation& location, const Store& store, const WarpAccess& access, BlockOrder& block,
            LaneMask lanes);
  void store_lane(const Storing& storing, int lane);
  void append(const Storing& storing, int lane, AtomicLocation& location);
  void publish(const Storing& storing, AtomicLocation& location, Release release);

  const Timeline& timeline_;
  Position position_ = 0;
  bool has_histories_ = false;
  AtomicLocation::Blocks releasing_blocks_;
  HistoryBudget budget_;
  View sc_order_;  // All that came before a fence.sc of device scope. Each block has its own too.
  // A view that knows of this made-up block comes after a fence.sc.
  const View after_block_sc_{kNoBlock, 1};
  const View after_device_sc_{kNoBlock, 2};
};

}  // namespace simtcheck::sim::order
