#include "sim/order/ordering.h"

#include <utility>

namespace simtcheck::sim::order {
namespace {

// A region's atomic locations, for as long as a load could tell their stores apart.
struct Stores final : Attachment {
  void enter(const BlockOrder& block, const Region& region, const Timeline& timeline) {
    const bool shared = region.space == ptx::Space::shared;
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
Agent copy_agent(const Threads& threads, bool bulk) { return (bulk ? kBulkAgents : kCopyAgents) + threads.warp; }

}  // namespace

void Ordering::follow_stores(WarpAccess& access, BlockOrder& block, Chooser& chooser) {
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
  const Agent agent = !access.site->async    ? static_cast<Agent>(access.thread.warp)
                      : access.mbarrier != 0 ? block.mbarrier_agent(access.mbarrier, access.thread.warp)
                                             : copy_agent(access.thread, access.in_bulk);
  access.stamp = {block.id(), block.now(), access.thread.lanes, agent};
}

void Ordering::on(const DeviceReset& /*event*/) {
  timeline_ = {};
  model_.emplace(timeline_, moves_stores_);
}

void Ordering::on(const RangeAccess& access) {
  if (!access.region.stores) return;
  Stores& stores = attached<Stores>(access.region.stores);
  stores.visitor = 0;
  stores.forget_dead(timeline_);
}

void Ordering::on(const BlockStarted& event) {
  event.block.ordering = std::make_unique<BlockOrder>(timeline_, *timeline_.running(*event.block.launch), event.block);
}

void Ordering::on(const BlockEnded& event) {
  BlockOrder::of(event.block).finish();
  model_->end_block(BlockOrder::of(event.block));
  event.block.ordering.reset();
}

void Ordering::on(const Exited& event) { block_of(event.threads).exit(event.threads.warp, event.threads.lanes); }
void Ordering::on(const EarlierWorkAwaited& event) {
  BlockOrder& block = block_of(event.threads);
  block.learn(group_of(event.threads), timeline_.earlier_work(block.launch()));
}

void Ordering::on(const Fenced& event) { model_->fence(block_of(event.threads), group_of(event.threads), event.site); }
void Ordering::on(const WarpSynced& event) { block_of(event.threads).sync_warp(group_of(event.threads)); }

void Ordering::on(const BarrierSignalled& event) {
  block_of(event.threads).arrive(group_of(event.threads), event.barrier);
}

void Ordering::on(const BarrierCompleted& event) {
  BlockOrder::of(event.block).complete(event.barrier, event.waiting, event.whole_block);
}

void Ordering::on(const MbarrierUsed& event) {
  BlockOrder& block = block_of(event.threads);
  switch (event.type) {
    case MbarrierUsed::Type::init:
      return block.init_mbarrier(event.mbarrier);
    case MbarrierUsed::Type::arrive:
      return block.arrive_at_mbarrier(group_of(event.threads), event.mbarrier);
    case MbarrierUsed::Type::copies_arrive:
      return block.end_copies_with_phase(group_of(event.threads), event.mbarrier);
    case MbarrierUsed::Type::complete:
      return block.complete_mbarrier(event.mbarrier);
    case MbarrierUsed::Type::wait:
      return block.wait_for_mbarrier(group_of(event.threads), event.mbarrier);
  }
}

void Ordering::on(const CopiesCommitted& event) {
  block_of(event.threads).commit_copies(copy_agent(event.threads, event.bulk), event.threads.lanes);
}

void Ordering::on(const CopiesAwaited& event) {
  block_of(event.threads)
      .wait_for_copies(copy_agent(event.threads, event.bulk), event.threads.lanes, event.groups_left);
}

}  // namespace simtcheck::sim::order
