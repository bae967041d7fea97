// One view for each thread of a block, kept in layers so that threads that synchronise together share the work.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/order/view.h"

namespace simtcheck::sim::order {

// Some lanes of a warp.
struct Group {
  uint32_t warp = 0;
  LaneMask lanes = 0;
  bool whole = false;  // They are all that have not exited.
};

// A thread's view is the join of the block's layer, its warp's, its own, and its lane of the warp's private marks.
class ThreadViews {
 public:
  void set_block(BlockId block) { block_ = block; }

  bool empty() const { return !of_block_ && warps_in_use_ == 0; }
  bool has_layers(uint32_t warp) const { return (warps_in_use_ >> warp & 1) != 0; }
  const View& of_block() const { return of_block_; }
  const View& of_warp(uint32_t warp) const { return has_layers(warp) ? warps_[warp].common : kNothing; }
  LaneMask lanes_with_views(uint32_t warp) const { return has_layers(warp) ? warps_[warp].lanes_in_use : 0; }
  const View& of_lane(uint32_t warp, int lane) const;
  // The lane's bit, if a private mark of it covers the stamp.
  LaneMask privately_covers(uint32_t warp, int lane, const Stamp& stamp) const;
  // Which of the stamp's lanes the thread's whole view covers.
  LaneMask covers(uint32_t warp, int lane, const Stamp& stamp) const;

  void add_to_block(const View& view) { of_block_.add(view); }
  void add(const Group& group, const View& view);
  // Each lane of the mark learns of its own lane of the agent, and of no other.
  void add_private(const Mark& mark);
  // Each thread of the group adds what it has in `other`, less the block's layer.
  void add_from(const ThreadViews& other, const Group& group);

  // What the lanes have between them, less the block's layer.
  View gather(uint32_t warp, LaneMask lanes) const;
  // The same for one lane, kept for the next call.
  View fold(uint32_t warp, int lane);

  // Puts back what `of_lane` gave, to undo an `add` for that lane alone.
  void restore(uint32_t warp, int lane, const View& view);

  void share_in_warp(uint32_t warp);
  void share_in_block();
  void clear();

 private:
  struct Join {
    View own;
    View added;
    View result;
  };
  struct Warp {
    View common;
    LaneMask lanes_in_use = 0;
    std::unique_ptr<std::array<View, kWarpSize>> lanes;
    std::vector<Mark> marks;
    // Lanes that learn the same, one by one, then share one view, which is cheap to gather. A wait makes two joins.
    std::array<Join, 2> recent;
  };
  static const View kNothing;

  Warp& use(uint32_t warp);
  void drop_lanes(Warp& warp);

  BlockId block_ = 0;
  uint32_t warps_in_use_ = 0;
  View of_block_;
  std::vector<Warp> warps_;
};

}  // namespace simtcheck::sim::order
