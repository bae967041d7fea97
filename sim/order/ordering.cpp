#include "sim/order/ordering.h"

#include <utility>

namespace simtcheck::sim::order {
namespace {

// A region's atomic locations, for as long as a load could tell their stores apart.
struct Stores final : Attachment {
  void enter(const BlockOrder& block, const Region& region, const Timeline& timeline) {
    const bool shared = region.is_block_local();
    const uint64_t now = shared ? uint64_t{block.id()} << 32 | block.floor() : block.launch().first_block;
    if (std::exchange(visitor, now) == now) return;
    shared ? locations.clear() : forget_dead(timeline);
  }
  void forget_dead(const Timeline& timeline) {
    if (locations.newest() < timeline.first_live_block()) locations.clear();
  }

  uint64_t visitor = 0;
  Locations locations;
};

BlockOrder& block_of(const Threads& threads) { return BlockOrder::of(*threads.block); }
Group group_of(const Threads& threads) { return block_of(threads).group(threads.warp, threads.lanes); }

// The phases of a cluster's barrier.
struct ClusterPhases final : Attachment {
  BlockOrder::Baggage arrived;
  BlockOrder::Baggage completed;
};

ClusterPhases& phases_of(const Threads& threads) { return attached<ClusterPhases>(threads.block->cluster->ordering); }

Agent agents_for(const BulkAccess& access) {
  if (!access.site->async) return 0;
  if (access.site->by_warpgroup) return kProductAgents;
  return !access.in_bulk ? kCopyAgents : access.site->effect == Effect::read ? kBulkReaders : kBulkAgents;
}

}  // namespace

void Ordering::visit_stores(Region& region, const BlockOrder& block) {
  attached<Stores>(region.stores).enter(block, region, timeline_);
}

void Ordering::follow_stores(WarpAccess& access, BlockOrder& block, Chooser& chooser) {
  if (other_model_ != nullptr) {
    if (access.site->order != Order::plain) other_model_->place(access, block);
    return;
  }
  Stores& stores = attached<Stores>(access.region->stores);
  stores.enter(block, *access.region, timeline_);
  if (access.site->order == Order::plain) return;
  if (access.site->effect == Effect::read) {
    access.stale = model_->load(access, block, stores.locations, chooser);
  } else {
    model_->store(access, block, stores.locations, chooser);
  }
}

void Ordering::place(BulkAccess& access) {
  BlockOrder& block = block_of(access.thread);
  const Agent agent = access.signals.block != nullptr ? block.mbarrier_agent(access.signals, access.thread.warp)
                                                      : agents_for(access) + access.thread.warp;
  access.stamp = {block.id(), block.now(), access.thread.lanes, agent};
}

void Ordering::on(const DeviceReset& /*event*/) {
  timeline_ = {};
  model_.emplace(timeline_, moves_stores_);
}

void Ordering::on(const RangeAccess& access) {
  if (!access.region.stores || other_model_ != nullptr) return;
  Stores& stores = attached<Stores>(access.region.stores);
  stores.visitor = 0;
  stores.forget_dead(timeline_);
}

void Ordering::on(const BlockStarted& event) {
  event.block.ordering = std::make_unique<BlockOrder>(timeline_, *timeline_.running(*event.block.launch), event.block);
}

void Ordering::on(const BlockEnded& event) {
  BlockOrder::of(event.block).finish();
  model_->end_block(BlockOrder::of(event.block),
                    event.block.cluster != nullptr && event.block.cluster->live_blocks == 0);
  event.block.ordering.reset();
}

// An exit lets the cluster's barrier complete, though it releases nothing.
void Ordering::on(const Exited& event) {
  BlockOrder& block = block_of(event.threads);
  if (event.threads.block->cluster != nullptr)
    phases_of(event.threads).arrived[BlockOrder::heard].add(block.news(event.threads.warp));
  block.exit(event.threads.warp, event.threads.lanes);
}
void Ordering::on(const EarlierWorkAwaited& event) {
  BlockOrder& block = block_of(event.threads);
  block.learn(group_of(event.threads), timeline_.earlier_work(block.launch()));
}

void Ordering::on(const Fenced& event) {
  BlockOrder& block = block_of(event.threads);
  other_model_ != nullptr ? other_model_->fence(block, group_of(event.threads), event.site)
                          : model_->fence(block, group_of(event.threads), event.site);
}
void Ordering::on(const WarpSynced& event) { block_of(event.threads).sync_warp(group_of(event.threads)); }

void Ordering::on(const BarrierSignalled& event) {
  block_of(event.threads).arrive(group_of(event.threads), event.barrier);
}

void Ordering::on(const BarrierCompleted& event) {
  BlockOrder::of(event.block).complete(event.barrier, event.waiting, event.whole_block);
}

void Ordering::on(const MbarrierUsed& event) {
  BlockOrder& block = block_of(event.threads);
  const auto [_, warp, lanes] = event.threads;
  const Signalled mbarrier{event.owner, event.mbarrier};
  switch (event.type) {
    case MbarrierUsed::Type::init:
      return block.init_mbarrier(event.mbarrier);
    case MbarrierUsed::Type::arrive:
      return block.arrive_at_mbarrier(group_of(event.threads), event);
    case MbarrierUsed::Type::copies_arrive:
      return block.join_phase(mbarrier, kCopyAgents + warp, lanes);
    case MbarrierUsed::Type::bytes_arrive:
      // A source is read once for all destinations, so its read goes by the thread's own block.
      if (event.owner != event.threads.block)
        block.join_phase(mbarrier, block.mbarrier_agent({event.threads.block, event.mbarrier}, warp), lanes);
      return block.join_phase(mbarrier, block.mbarrier_agent(mbarrier, warp), lanes);
    case MbarrierUsed::Type::complete:
      return BlockOrder::of(*event.owner).complete_mbarrier(event.mbarrier);
    case MbarrierUsed::Type::wait:
      return block.wait_for_mbarrier(group_of(event.threads), event);
  }
}

void Ordering::on(const CopiesCommitted& event) {
  const auto [_, warp, lanes] = event.threads;
  block_of(event.threads).commit_copies((event.bulk ? kBulkAgents : kCopyAgents) + warp, lanes);
  if (event.bulk) block_of(event.threads).commit_copies(kBulkReaders + warp, lanes);
}

void Ordering::on(const CopiesAwaited& event) {
  BlockOrder& block = block_of(event.threads);
  const auto [_, warp, lanes] = event.threads;
  block.wait_for_copies((event.bulk ? kBulkReaders : kCopyAgents) + warp, lanes, event.groups_left);
  if (event.bulk && !event.only_reads) block.wait_for_copies(kBulkAgents + warp, lanes, event.groups_left);
}

void Ordering::on(const ProductsCommitted& event) {
  block_of(event.threads).commit_copies(kProductAgents + event.threads.warp, event.threads.lanes);
}

void Ordering::on(const ProductsAwaited& event) {
  block_of(event.threads).wait_for_copies(kProductAgents + event.threads.warp, event.threads.lanes, event.groups_left);
}

void Ordering::on(const ProxyFenced& event) {
  block_of(event.threads).fence_proxy(group_of(event.threads), event.from, event.to);
}

void Ordering::on(const InitFenced& event) { block_of(event.threads).fence_inits(group_of(event.threads)); }

void Ordering::on(const ChildQueued& event) {
  timeline_.hand_over(event.operation, block_of(event.thread).snapshot(event.thread.warp, event.thread.lanes));
}

void Ordering::on(const ClusterArrived& event) {
  block_of(event.threads).pack_for_cluster(group_of(event.threads), !event.relaxed, phases_of(event.threads).arrived);
}

void Ordering::on(const ClusterCompleted& event) {
  ClusterPhases& phases = attached<ClusterPhases>(event.cluster.ordering);
  phases.completed = phases.arrived;
}

void Ordering::on(const ClusterAwaited& event) {
  block_of(event.threads).unpack(group_of(event.threads), phases_of(event.threads).completed);
}

}  // namespace simtcheck::sim::order
