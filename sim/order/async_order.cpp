// The part of BlockOrder for mbarriers, cluster barriers and the operations that go on after their instruction.
#include <limits>
#include <utility>

#include "sim/base/refused.h"
#include "sim/order/block_order.h"

namespace simtcheck::sim::order {

// ---- Clusters ----

void BlockOrder::pack_for_cluster(const Group& group, bool releases, Baggage& baggage) {
  baggage[heard].add(news(group.warp));
  if (!releases) return baggage[known].add(fenced_at_least(group, Scope::cluster));
  baggage[known].add(snapshot(group.warp, group.lanes));
  for (const Kind kind : {pending_device, pending_system, fenced_device, fenced_system})
    baggage[kind].add(views_[kind].of_block() | views_[kind].gather(group.warp, group.lanes));
}

// ---- mbarriers ----

void BlockOrder::init_mbarrier(uint64_t address) { mbarriers_[address] = {}; }

void BlockOrder::arrive_at_mbarrier(const Group& group, const MbarrierUsed& event) {
  BlockOrder& owner = of(*event.owner);
  Mbarrier& mbarrier = owner.mbarriers_[event.mbarrier];
  if (&owner == this && !event.relaxed) return pack(group, mbarrier.arrived);
  mbarrier.arrived[heard].add(news(group.warp));
  if (&owner == this) return mbarrier.arrived[known].add(fenced_at_least(group, Scope::block));
  // The toolkit's own barriers fence at cluster scope and then arrive at the default one.
  const bool releases = event.in_cluster_scope && !event.relaxed;
  mbarrier.from_peers.add(releases ? snapshot(group.warp, group.lanes) : fenced_at_least(group, Scope::cluster));
}

void BlockOrder::complete_mbarrier(uint64_t address) {
  Mbarrier& mbarrier = mbarriers_[address];
  mbarrier.completed = mbarrier.arrived;
  mbarrier.completed_by_peers = mbarrier.from_peers;
  mbarrier.waited = {};
}

void BlockOrder::wait_for_mbarrier(const Group& group, const MbarrierUsed& event) {
  Mbarrier& mbarrier = mbarriers_[event.mbarrier];
  const bool takes_peers = event.in_cluster_scope && !event.relaxed;
  views_[takes_peers ? known : pending_cluster].add(group, mbarrier.completed_by_peers);
  if (event.relaxed) {
    views_[pending_block].add(group, mbarrier.completed[known]);
    return hear(group.warp, mbarrier.completed[known] | mbarrier.completed[heard]);
  }
  // Lanes may come one by one. The last puts the views in the warp's layer, where checks find them sooner.
  const LaneMask waited = mbarrier.waited[group.warp] |= group.lanes;
  unpack({group.warp, group.lanes, this->group(group.warp, waited).whole}, mbarrier.completed);
}

// ---- Async operations ----

Agent BlockOrder::mbarrier_agent(const Signalled& mbarrier, uint32_t warp) {
  Agent& agents = mbarrier_agents_[{of(*mbarrier.block).id_, mbarrier.address}];
  if (agents == 0) {
    if (next_agents_ > std::numeric_limits<Agent>::max()) {
      throw Refused("the race checker follows bulk copies on at most 2,030 mbarriers in one block; use --checks none");
    }
    agents = std::exchange(next_agents_, next_agents_ + kMaxWarps);
  }
  return agents + warp;
}

void BlockOrder::join_phase(const Signalled& mbarrier, Agent agent, LaneMask lanes) {
  of(*mbarrier.block).mbarriers_[mbarrier.address].arrived[known].add(View(id_, 0, {{agent, lanes, tick()}}));
}

void BlockOrder::commit_copies(Agent agent, LaneMask lanes) { copy_groups_[agent].push_back({agent, lanes, tick()}); }

void BlockOrder::wait_for_copies(Agent agent, LaneMask lanes, uint32_t groups_left) {
  std::vector<Mark>& groups = copy_groups_[agent];
  std::array<uint32_t, kWarpSize> newer{};
  for (auto group = groups.rbegin(); group != groups.rend(); ++group) {
    LaneMask over = 0;
    for (int lane : EachLane{group->lanes & lanes}) over |= newer[lane]++ >= groups_left ? lane_bit(lane) : 0;
    group->lanes &= ~over;
    if (over == 0) continue;
    if (agent < kProductAgents) {
      views_[known].add_private({agent, over, group->before});
      continue;
    }
    // A wgmma is one operation of four warps, and is over for all of them at once.
    std::vector<Mark> marks(kWarpgroupSize, {agent - agent % kWarpgroupSize, kAllLanes, group->before});
    for (uint32_t warp = 0; warp < kWarpgroupSize; ++warp) marks[warp].agent += warp;
    learn(this->group(agent % kMaxWarps, over), View(id_, 0, std::move(marks)));
  }
  std::erase_if(groups, [](const Mark& group) { return group.lanes == 0; });
}

}  // namespace simtcheck::sim::order
