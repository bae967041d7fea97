// Rule: if threads meet only at barriers and in commuting updates whose results nobody sees, and the run has no race,
// then every schedule gives the same result.
// Blind spot: it judges an allocation as a whole, so it says nothing where a counter lies beside other data that the
// same launch uses. `simtcheck prove` goes by the word.
#include <unordered_map>

#include "sim/check/checks.h"
#include "sim/check/race/history.h"
#include "sim/exec/launch.h"
#include "sim/exec/machine.h"

namespace simtcheck::sim {
namespace {

using order::BlockOrder;

// Hears accesses only once a kernel has updates.
class UpdateFollower {
 public:
  explicit UpdateFollower(bool& holds) : holds_(holds) {}

  void on(const StepAccess& access) {
    if (!holds_ || !access.storage.has_several_users()) return;
    const Site& site = *access.site;
    if (site.order == Order::plain) return check_plain(access.storage, access.threads);
    const auto* form = std::get_if<AtomicForm>(&access.step.info->form);
    const BlockOrder& block = BlockOrder::of(*access.threads.block);
    const bool is_local = access.storage.is_block_local();
    holds_ = form != nullptr && form->commutes && site.is_blind && site.order == Order::relaxed &&
             !block.has_fenced() && (is_local || block.reach(site.scope) == Scope::system);
    // In another order, those plain accesses might have come second, and ended it.
    if (is_local && access.context.machine->runs_a_share) holds_ &= !follows_plain(access.storage);
    if (!holds_) return;
    if (std::exchange(last_region_, &access.storage) != &access.storage) last_updates_ = &updates_[&access.storage];
    updated_ |= hash_bit(access.storage);
    Updates& updates = *last_updates_;
    const bool joins = updates.kind == form->on_global && (is_local || block.launch().owns(updates.newest));
    holds_ = joins || updates.are_before(block, is_local);
    updates = {form->on_global, is_local ? block.id() : std::max(updates.newest, block.id()), block.floor()};
  }

  void on(const RegularAccess& access) { check_plain(*access.region, access.threads); }
  void on(const BulkAccess& access) { check_plain(*access.region, access.thread); }

 private:
  struct Updates {
    isa::AtomicUpdate kind = nullptr;
    BlockId newest = 0;
    Epoch floor = 0;

    bool are_before(const BlockOrder& block, bool is_local) const {
      return is_local ? newest != block.id() || floor < block.floor() : newest < block.launch().horizon;
    }
  };

  static bool follows_plain(const Region& shared) {
    return (static_cast<const race::History&>(*shared.history).live() & race::kPlain) != 0;
  }

  static uint64_t hash_bit(const Region& region) { return uint64_t{1} << (region.address * 0x9e3779b97f4a7c15 >> 58); }

  // The race checker compares it with the latest update only.
  void check_plain(const Region& region, const Threads& threads) {
    if ((updated_ & hash_bit(region)) == 0 || !holds_) return;
    const auto found = updates_.find(&region);
    if (found != updates_.end())
      holds_ &= found->second.are_before(BlockOrder::of(*threads.block), region.is_block_local());
  }

  bool& holds_;
  std::unordered_map<const Region*, Updates> updates_;
  uint64_t updated_ = 0;
  const Region* last_region_ = nullptr;
  Updates* last_updates_ = nullptr;
};

class DeterminacyChecker {
 public:
  explicit DeterminacyChecker(Machine& machine) : machine_(machine) {}

  void on(const KernelQueued& event) {
    const KernelCode& code = *event.kernel.code;
    holds_ &= event.kernel.checked && !code.has_strong_loads && !code.has_movable_stores;
    if (!holds_ || follower_) return;
    const bool has_updates = code.stack_is_dynamic || std::ranges::any_of(code.routines(), [](const auto& routine) {
                               return std::ranges::any_of(routine->sites, [](const Site& site) {
                                 return site.order != Order::plain && site.size != 0;
                               });
                             });
    if (has_updates) machine_.observers.subscribe(follower_.emplace(holds_));
  }
  void on(const Undetermined& /*event*/) { holds_ = false; }
  void on(const CountedArrival& /*event*/) { holds_ = false; }
  void on(const Combined& /*event*/) { holds_ = false; }
  void on(const Summing& event) const { event.outcome.one_schedule_decides = holds_; }

 private:
  Machine& machine_;
  bool holds_ = true;
  std::optional<UpdateFollower> follower_;
};

}  // namespace

void check_determinacy(Machine& machine) {
  if (machine.ordering) machine.observers.add<DeterminacyChecker>(machine);
}

}  // namespace simtcheck::sim
