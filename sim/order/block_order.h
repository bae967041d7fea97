// What each thread of a running block comes after, and how barriers, fences and waits change that.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/base/events.h"
#include "sim/order/thread_views.h"
#include "sim/order/timeline.h"

namespace simtcheck::sim::order {

inline bool acquires(Order order) { return order == Order::acquire || order >= Order::acq_rel; }
inline bool releases(Order order) { return order >= Order::release; }

// What a strong write hands to those who read it, or a strong read has been handed.
struct Release {
  // For readers that share each scope with the writer, and read at that scope or a wider one.
  std::array<View, kScopes> to;

  View& operator[](Scope scope) { return to[static_cast<int>(scope)]; }
  const View& operator[](Scope scope) const { return to[static_cast<int>(scope)]; }
  bool leaves_block() const { return to[1] || to[2] || to[3]; }
  explicit operator bool() const { return to[0] || leaves_block(); }
  void add(const Release& other) {
    for (int scope = 0; scope < kScopes; ++scope) to[scope].add(other.to[scope]);
  }
  void narrow_to(Scope widest) { std::fill(to.begin() + static_cast<int>(widest) + 1, to.end(), View{}); }
  View all() const { return to[3] | to[2] | to[1] | to[0]; }
};

// A block, a cluster or a device.
using Domain = uint64_t;

// A strong read of another thread's strong write. It only serves advice.
struct Signal {
  const Site* load = nullptr;
  const Site* store = nullptr;  // Null if unknown.
  BlockId from = 0;
  Scope released_to = Scope::system;
  const Site* fence = nullptr;  // The block's latest since.
};

class BlockOrder final : public Attachment {
 public:
  // A thread has one view of each kind. All of them pass through barriers, because "everyone fences; barrier; one
  // thread signals" and "one thread polls; barrier; everyone fences" both hold on hardware.
  enum Kind : uint8_t {
    known,  // What happens before the thread.
    heard,  // What would, if every flag had its fences. Kept by warp, since shuffles relay it.
    // Read by relaxed loads, and acquired by a later fence of this scope or a wider one.
    pending_block,
    pending_cluster,
    pending_device,
    pending_system,
    // Known at the last fence of this scope. Later strong writes release it.
    fenced_block,
    fenced_cluster,
    fenced_device,
    fenced_system,
    kKinds
  };

  using Baggage = std::array<View, kKinds>;

  static Kind pending(Scope scope) { return static_cast<Kind>(pending_block + static_cast<int>(scope)); }
  static Kind fenced(Scope scope) { return static_cast<Kind>(fenced_block + static_cast<int>(scope)); }

  BlockOrder(const Timeline& timeline, Operation& launch, const BlockIdentity& identity);
  static BlockOrder& of(const BlockIdentity& block) { return static_cast<BlockOrder&>(*block.ordering); }

  BlockId id() const { return id_; }
  Operation& launch() const { return launch_; }

  // A cluster of one block is that block, and a lone device is the system.
  Scope reach(Scope scope) const { return reach_[static_cast<int>(scope)]; }
  Domain domain(Scope scope) const;
  // The epoch to stamp an access with.
  Epoch now() {
    epoch_used_ = true;
    return epoch_;
  }
  Epoch floor() const { return floor_; }  // The epoch of the last whole-block barrier.
  Epoch warp_floor(uint32_t warp) const { return warp_floor_[warp]; }
  const ThreadViews& views(Kind kind) const { return views_[kind]; }
  Group group(uint32_t warp, LaneMask lanes) const { return {warp, lanes, (live_[warp] & ~lanes) == 0}; }

  // A test that needs no view. False proves nothing.
  bool plainly_after(uint32_t warp, const Stamp& stamp) const {
    if (stamp.block != id_) return timeline_.precedes(stamp.block, launch_);
    return !stamp.is_copy() && (stamp.epoch < floor_ || (stamp.agent == warp && stamp.epoch < warp_floor_[warp]));
  }
  // Which of the stamp's lanes come before every thread of the block; and what a warp, then a lane, adds to that.
  LaneMask before_block(const Stamp& stamp) const;
  LaneMask before_warp(uint32_t warp, const Stamp& stamp) const;
  LaneMask before_lane(uint32_t warp, int lane, const Stamp& stamp) const;
  LaneMask before_thread(uint32_t warp, int lane, const Stamp& stamp) const {
    return before_block(stamp) | before_warp(warp, stamp) | before_lane(warp, lane, stamp);
  }
  // The same for any view, stream order between launches included.
  LaneMask covered_by(const View& view, const Stamp& stamp) const;
  // Which of `lanes` come after at least one of the stamp's lanes.
  LaneMask lanes_after(uint32_t warp, LaneMask lanes, const Stamp& stamp) const;
  bool some_lane_after(uint32_t warp, const Stamp& stamp) const;
  bool some_thread_after(const Stamp& stamp) const {
    for (uint32_t warp = 0; warp * kWarpSize < threads_; ++warp)
      if (some_lane_after(warp, stamp)) return true;
    return false;
  }
  bool follows(uint32_t warp, int lane, const Operation& operation) const;
  // Which of the stamp's lanes come before a proxy fence that the thread comes after.
  LaneMask before_fence(uint32_t warp, int lane, const Stamp& stamp, Agent mirror) const;
  // These count what is only `heard` too. The second takes all threads together.
  bool has_heard_of(uint32_t warp, int lane, BlockId block) const;
  View all_heard() const;

  void exit(uint32_t warp, LaneMask lanes) { live_[warp] &= ~lanes; }
  void finish();

  void sync_warp(const Group& group);
  void arrive(const Group& group, uint32_t barrier);
  void complete(uint32_t barrier, std::span<const LaneMask> waiting, bool whole_block);

  void init_mbarrier(uint64_t address);
  void arrive_at_mbarrier(const Group& group, const MbarrierUsed& event);
  void complete_mbarrier(uint64_t address);
  void wait_for_mbarrier(const Group& group, const MbarrierUsed& event);
  // The agent for an access that the mbarrier's current phase waits for.
  Agent mbarrier_agent(const Signalled& mbarrier, uint32_t warp);
  // Puts that agent's accesses so far into the phase.
  void join_phase(const Signalled& mbarrier, Agent agent, LaneMask lanes);

  // What an arrival hands to other blocks of the cluster. `pack` leaves out what all of this block know.
  void pack_for_cluster(const Group& group, bool releases, Baggage& baggage);
  void unpack(const Group& group, const Baggage& baggage);

  void commit_copies(Agent agent, LaneMask lanes);
  void wait_for_copies(Agent agent, LaneMask lanes, uint32_t groups_left);

  void fence(const Group& group, const Site& site);
  void fence_proxy(const Group& group, Agent from, Agent to) {
    learn(group, snapshot(group.warp, group.lanes).mirrored(from, to));
  }
  void fence_inits(const Group& group);
  // All that the lanes know between them, their own past included.
  View snapshot(uint32_t warp, LaneMask lanes);
  void learn(const Group& group, const View& view) { views_[known].add(group, view); }
  bool has_fenced() const {
    return std::any_of(views_.begin() + fenced_block, views_.end(), [](const auto& views) { return !views.empty(); });
  }
  bool may_release_unfenced(const Site& site) const { return releases(site.order) || !released_at_.empty(); }
  bool may_release(const Site& site) const { return may_release_unfenced(site) || has_fenced(); }
  Release release(uint32_t warp, int lane, const Site& site, uint64_t address);
  // The same for several lanes together, unless may_release_unfenced.
  Release release_by_fences(const Group& group, const Site& site) const;
  void acquire(const Group& group, const Site& site, uint64_t address, Release read);
  // All that an `acquire` by one lane can change, so that it can be taken back.
  struct Checkpoint {
    Baggage views;
    Release read;
  };
  Checkpoint checkpoint(uint32_t warp, int lane, uint64_t address) const;
  void roll_back(uint32_t warp, int lane, uint64_t address, const Checkpoint& checkpoint);
  // What a flag that the warp sets now would tell.
  View news(uint32_t warp);
  void hear(uint32_t warp, const View& news) { views_[heard].add({warp, kAllLanes, true}, news); }

  // The order of the block's fence.sc; see MemoryModel.
  View sc_order;
  uint64_t fenced_at = 0;  // How many stores the run had made by the block's last fence.
  // For advice.
  Signal last_signal;
  const Site* last_atomic = nullptr;

 private:
  struct Mbarrier {
    Baggage arrived;
    Baggage completed;
    std::array<LaneMask, kMaxWarps> waited{};  // Since the last phase ended.
    View from_peers;                           // It takes a wait of cluster scope.
    View completed_by_peers;
  };
  // Release and acquire patterns that one thread makes with two accesses to one location.
  using Patterns = std::unordered_map<uint64_t, Release>;

  // An epoch later than every access so far.
  Epoch tick();
  View own_past(uint32_t warp, LaneMask lanes);
  void pack(const Group& group, Baggage& baggage);
  // What the threads knew at their last fences of at least this scope.
  View fenced_at_least(const Group& group, Scope scope) const;

  const Timeline& timeline_;
  Operation& launch_;
  BlockId id_;
  uint32_t threads_ = 0;
  std::array<Scope, kScopes> reach_;
  Epoch epoch_ = 0;
  bool epoch_used_ = false;
  Epoch floor_ = 0;
  std::array<Epoch, kMaxWarps> warp_floor_{};  // The epoch of the warp's last full __syncwarp.
  std::array<LaneMask, kMaxWarps> live_{};
  std::array<ThreadViews, kKinds> views_;
  std::map<uint32_t, Baggage> barriers_;
  std::map<uint64_t, Mbarrier> mbarriers_;
  std::map<std::pair<BlockId, uint64_t>, Agent> mbarrier_agents_;
  uint32_t next_agents_ = kMbarrierAgents;
  std::map<Agent, std::vector<Mark>> copy_groups_;  // Committed and not yet waited for, oldest first.
  Patterns released_at_;
  Patterns read_at_;
};

}  // namespace simtcheck::sim::order
