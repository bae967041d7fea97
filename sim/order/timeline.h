// The order of stream operations, and the launch that each block belongs to.
#pragma once

#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "sim/base/events.h"
#include "sim/base/site.h"
#include "sim/order/view.h"

namespace simtcheck::sim::order {

inline bool is_over(const StreamOperation& operation, const StreamClock& clock) {
  return at(clock, operation.stream) > operation.sequence;
}

struct Operation {
  StreamOperation info;
  BlockId first_block = 0;  // A copy has no blocks, and starts where the next launch will.
  BlockId end_block = 0;
  BlockId horizon = 0;    // Streams order every block below it before this operation.
  bool overlaps = false;  // It is not ordered after some launch that started before it ended.
  View inherited;         // What the operations before it acquired from launches on other streams.
  View learned;           // What it acquired so itself.

  // Of a dependent launch: a made-up block that comes after all that the launch may overlap. Knowing of it is waiting.
  BlockId gate = kNoBlock;

  bool owns(BlockId block) const { return block >= first_block && block < end_block; }
  bool follows(const Operation& other) const { return is_over(other.info, info.after); }
};

// The narrowest scope that takes in both blocks.
Scope common_scope(const Operation& one, BlockId its_block, const Operation& other, BlockId others_block);

class Timeline {
 public:
  void start(const StreamOperation& info);
  void end(const StreamOperation& info);
  void settle(const StreamClock& clock);
  // An operation that a thread has queued will start with what the thread knew.
  void hand_over(uint32_t operation, View view) { handed_over_[operation] = std::move(view); }

  const std::shared_ptr<Operation>& running(const StreamOperation& info) const;
  bool strong_loads_running() const { return with_strong_loads_ > 0; }
  bool movable_stores_running() const { return with_movable_stores_ > 0; }
  bool volatile_data_running() const { return with_volatile_data_ > 0; }
  // No operation, running or yet to come, can race with a block below this one.
  BlockId first_live_block() const { return first_live_; }
  bool is_dead(const Operation& operation) const;
  // `block` must be live.
  const Operation& launch_of(BlockId block) const;

  // Whether streams alone order `block` before `later`.
  bool precedes(BlockId block, const Operation& later) const {
    return block < later.horizon || (!later.owns(block) && later.follows(launch_of(block)));
  }
  // Whether the view knows of a launch that comes after `operation`.
  bool implies(const View& view, const Operation& operation) const;

  // What a thread of a dependent launch learns from its wait.
  View earlier_work(const Operation& launch) const;

 private:
  struct Lesson {
    uint32_t sequence;
    View view;  // All that the stream's operations have learned, up to this one.
  };
  struct Stream {
    BlockId horizon = 0;
    std::vector<Lesson> lessons;
  };
  using Launches = std::deque<std::shared_ptr<Operation>>;

  Launches::const_iterator launches_from(BlockId block) const;
  BlockId add_gate(const StreamOperation& info);
  BlockId find_horizon(const Operation& operation) const;
  View find_inheritance(const Operation& operation) const;
  void count_running(const StreamOperation& info, int change);
  void forget_dead_launches();

  Launches launches_;  // The live ones, as they started.
  std::vector<std::shared_ptr<Operation>> running_;
  std::vector<Stream> streams_;
  std::vector<uint32_t> streams_with_lessons_;
  StreamClock settled_;
  std::unordered_map<uint32_t, View> handed_over_;
  BlockId next_block_ = 1;
  BlockId first_live_ = 1;
  int with_strong_loads_ = 0;
  int with_movable_stores_ = 0;
  int with_volatile_data_ = 0;
};

}  // namespace simtcheck::sim::order
