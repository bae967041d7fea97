// Strong accesses and fences: which store a load sees, where a store lands, and what each acquires.
//
// Rule: a load may see any recent store that coherence, happens-before and the order of fence.sc allow, and a store
// may land before any that its thread need not have seen, where atomicity allows. docs/reference/races.md lists the
// departures from PTX.
#pragma once

#include "sim/memory/region.h"
#include "sim/order/block_order.h"
#include "sim/order/history_budget.h"
#include "sim/order/locations.h"

namespace simtcheck::sim::order {

// The schedule's say in which store a strong load sees, and where a strong store lands.
class Chooser {
 public:
  // The memory model allows `lane` any of the latest `allowed` stores, where allowed > 1. Returns how many places
  // before the latest it reads. Staleness is bounded here, not in the model.
  virtual uint32_t choose_age(int lane, uint32_t allowed) = 0;
  virtual bool may_move_stores() const = 0;
  // A store may take any of `places` before stores that ran earlier. Returns which, from 1, or 0 to leave it last.
  virtual uint32_t choose_place(uint32_t places) = 0;
  // Of the update under way. It has no function if it is too wide.
  virtual Update update_of(int lane) const = 0;

 protected:
  ~Chooser() = default;
};

// Keeps what the advice on a race needs of a strong load or an update.
void note_read(const WarpAccess& access, BlockOrder& block);

class MemoryModel {
 public:
  MemoryModel(const Timeline& timeline, bool moves_stores) : timeline_(timeline), moves_stores_(moves_stores) {}

  // Returns the lanes that were given a stale value.
  LaneMask load(const WarpAccess& access, BlockOrder& block, Locations& locations, Chooser& chooser);
  void store(const WarpAccess& access, BlockOrder& block, Locations& locations, Chooser& chooser);
  void fence(BlockOrder& block, const Group& group, const Site& site);
  void end_block(const BlockOrder& block, bool ends_cluster) {
    releasing_.erase(block.domain(Scope::block));
    if (ends_cluster) releasing_.erase(block.domain(Scope::cluster));
  }

 private:
  // What the lanes of one store instruction have in common.
  struct Storing {
    const WarpAccess& access;
    BlockOrder& block;
    Locations& locations;
    Chooser& chooser;
    Epoch epoch;
    Position start;
    bool keeps_history;
    bool may_release;
    bool may_signal;  // Advice may want to name it.
    View news;
  };

  LaneMask load_from(AtomicLocation& location, const WarpAccess& access, BlockOrder& block, LaneMask lanes, View& news,
                     Chooser& chooser);
  bool warp_saw(const Store& store, const BlockOrder& block, uint32_t warp) const;
  void take(const AtomicLocation& location, Store& store, const WarpAccess& access, BlockOrder& block, LaneMask lanes);
  bool update_together(const Storing& storing);
  void store_lane(const Storing& storing, int lane);
  void append(const Storing& storing, int lane, AtomicLocation& location);
  void publish(const Storing& storing, AtomicLocation& location, Release release);

  // early_stores.cpp
  std::vector<size_t> earlier_places(const Storing& storing, int lane, const AtomicLocation& location) const;
  bool may_pass_blind(const Storing& storing, int lane, const Store& blind) const;
  // Returns false if the lane's store is to come last, as usual.
  bool store_early(const Storing& storing, int lane, AtomicLocation& location);

  const Timeline& timeline_;
  const bool moves_stores_;                // False for schedules of version 1.
  Position last_departure_ = 0;            // When a load was last stale, or a store early.
  View seen_by_all_;                       // What stores that landed early have released.
  std::array<Position, 61> last_fence_{};  // By a hash of the block.
  Position position_ = 0;
  bool has_histories_ = false;
  AtomicLocation::Domains releasing_;
  HistoryBudget budget_;
  View sc_order_;  // All that came before a fence.sc of device scope. Each block has its own too.
  // A view that knows of this made-up block comes after a fence.sc.
  const View after_block_sc_{kNoBlock, 1};
  const View after_device_sc_{kNoBlock, 2};
};

}  // namespace simtcheck::sim::order
