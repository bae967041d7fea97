// Rule: a block's shared memory is used only while the block runs. Another block may touch it only once it has heard
// from that block, and the block may exit only once it has heard that the access, or any bulk copy, is over.
#include <map>

#include "sim/check/checks.h"
#include "sim/exec/context.h"
#include "sim/exec/launch.h"
#include "sim/exec/machine.h"

namespace simtcheck::sim {
namespace {

using order::BlockOrder;

// The latest epoch of each.
struct Holders final : Attachment {
  std::map<std::tuple<uint32_t, BlockId, Agent, LaneMask>, std::pair<Epoch, const Site*>> all;
};

Location locate_holder(const BlockOrder& block, const Site& site, const Stamp& stamp) {
  const StreamOperation& launch = block.launch().info;
  return {
      stamp.is_copy() ? "async access" : "access",
      thread_name(launch, stamp.block - block.launch().first_block, stamp.warp() * kWarpSize + first_lane(stamp.lanes)),
      site.source, std::string(launch.name), launch.host};
}

const char* advise_on_exit(const Stamp& stamp, bool is_own) {
  if (stamp.agent >= kMbarrierAgents && is_own) return "a wait on the copy's mbarrier before the block exits.";
  if (is_own) return "cp.async.bulk.commit_group and then cp.async.bulk.wait_group.read before the block exits.";
  return "a cluster.sync() before the blocks exit, or a wait for the mbarrier that the other block signals.";
}

class SharedLifetimeChecker {
 public:
  explicit SharedLifetimeChecker(FindingSink& findings) : findings_(findings) {}

  void on(const SharedHeld& event) {
    const Context& context = event.context;
    if (!context.block->launch->checked) return;
    BlockOrder& block = BlockOrder::of(*context.block);
    const Stamp stamp = event.stamp.block != kNoBlock
                            ? event.stamp
                            : Stamp{block.id(), block.now(), event.lanes, static_cast<Agent>(context.warp_index)};
    attached<Holders>(event.owner.holders).all[{event.site.id, stamp.block, stamp.agent, stamp.lanes}] = {stamp.epoch,
                                                                                                          &event.site};
    if (&event.owner == context.block ||
        block.has_heard_of(context.warp_index, first_lane(event.lanes), BlockOrder::of(event.owner).id()) ||
        !reported_.emplace(&event.site, false).second)
      return;
    findings_.report({.kind = Kind::race,
                      .summary = "access to the shared memory of a block that may not have started",
                      .locations = {locate_holder(block, event.site, stamp)},
                      .advice = "missing: a cluster.sync() before the first access to another block's memory."});
  }

  void on(const SharedFreed& event) {
    const std::unique_ptr<Attachment> holders = std::move(event.block.holders);
    const BlockOrder& block = BlockOrder::of(event.block);
    const order::View heard = block.all_heard();
    for (const auto& [who, latest] : static_cast<const Holders&>(*holders).all) {
      Stamp stamp{std::get<1>(who), latest.first, std::get<3>(who), std::get<2>(who)};
      stamp.lanes &= ~heard.covers(stamp);
      if (stamp.lanes == 0 || !reported_.emplace(latest.second, true).second) continue;
      Location exit = locate(event.block.warps.front(), 0, event.last_step, "exit");
      exit.actor = block_name(*event.block.launch, event.block.index);
      findings_.report({.kind = Kind::use_after_free,
                        .summary = "a block may exit while its shared memory is still in use",
                        .locations = {locate_holder(block, *latest.second, stamp), std::move(exit)},
                        .advice = advise_on_exit(stamp, stamp.block == block.id())});
    }
  }

 private:
  FindingSink& findings_;
  std::set<std::pair<const Site*, bool>> reported_;
};

}  // namespace

void check_shared_lifetimes(Machine& machine) {
  if (machine.options.checks) machine.observers.add<SharedLifetimeChecker>(machine.findings);
}

}  // namespace simtcheck::sim
