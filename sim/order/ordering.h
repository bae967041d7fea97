// What happens before what, in the PTX memory model's causality order, and so which stores a load may see.
// It follows the events of a run. Anyone may ask it: the streams' order is in `timeline`, and a thread's in
// BlockOrder::of its block.
#pragma once

#include <optional>

#include "sim/base/events.h"
#include "sim/order/memory_model.h"

namespace simtcheck::sim::order {

// Takes the place of the MemoryModel, and keeps `Region::stores`.
class OtherModel {
 public:
  virtual void place(WarpAccess& strong, BlockOrder& block) = 0;
  virtual void fence(BlockOrder& block, const Group& group, const Site& site) = 0;

 protected:
  ~OtherModel() = default;
};

class Ordering {
 public:
  // Without `moves_stores` it behaves as schedules of version 1 expect.
  explicit Ordering(bool moves_stores) : moves_stores_(moves_stores) {}
  Ordering(const Ordering&) = delete;

  const Timeline& timeline() const { return timeline_; }
  void use(OtherModel& model) { other_model_ = &model; }

  // Gives an access to shared or global memory its place in the order. A strong one acquires and releases, and a
  // strong load's values become those of the store that it sees. A strong store's become those that memory is to hold.
  void place(WarpAccess& access, Chooser& chooser) {
    BlockOrder& block = BlockOrder::of(*access.threads.block);
    const auto agent = static_cast<Agent>(access.threads.warp + (access.site->async ? kCopyAgents : 0));
    access.stamp = {block.id(), block.now(), access.threads.lanes, agent};
    if (access.signals.block != nullptr) [[unlikely]]
      access.stamp.agent = block.mbarrier_agent(access.signals, access.threads.warp);
    if (access.site->order != Order::plain || access.region->stores) follow_stores(access, block, chooser);
  }
  void place(RegularAccess& access) {
    BlockOrder& block = BlockOrder::of(*access.threads.block);
    access.stamp = {block.id(), block.now(), access.threads.lanes, static_cast<Agent>(access.threads.warp)};
    if (access.region->stores && other_model_ == nullptr) visit_stores(*access.region, block);
  }
  void place(BulkAccess& access);

  void on(const OperationStarted& event) { timeline_.start(event.operation); }
  void on(const OperationEnded& event) { timeline_.end(event.operation); }
  void on(const Settled& event) { timeline_.settle(event.clock); }
  void on(const DeviceReset&);
  void on(const RangeAccess& access);
  void on(const BlockStarted& event);
  void on(const BlockEnded& event);
  void on(const Exited& event);
  void on(const EarlierWorkAwaited& event);
  void on(const Fenced& event);
  void on(const WarpSynced& event);
  void on(const BarrierSignalled& event);
  void on(const BarrierCompleted& event);
  void on(const MbarrierUsed& event);
  void on(const CopiesCommitted& event);
  void on(const CopiesAwaited& event);
  void on(const ProductsCommitted& event);
  void on(const ProductsAwaited& event);
  void on(const ProxyFenced& event);
  void on(const InitFenced& event);
  void on(const ChildQueued& event);
  void on(const ClusterArrived& event);
  void on(const ClusterCompleted& event);
  void on(const ClusterAwaited& event);

 private:
  void visit_stores(Region& region, const BlockOrder& block);
  void follow_stores(WarpAccess& access, BlockOrder& block, Chooser& chooser);

  const bool moves_stores_;
  OtherModel* other_model_ = nullptr;
  Timeline timeline_;
  std::optional<MemoryModel> model_{std::in_place, timeline_, moves_stores_};
};

}  // namespace simtcheck::sim::order
