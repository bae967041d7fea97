// Rule: stream-ordered memory is used only by work that comes after its allocation, and a graph's memory only until its
// free node. The race checker finds a use that a later free is not ordered after.
#include <fmt/format.h>

#include <set>

#include "sim/check/checks.h"
#include "sim/check/parties.h"

namespace simtcheck::sim {
namespace {

class LifetimeChecker {
 public:
  explicit LifetimeChecker(const Machine& machine) : machine_(machine) {}

  void on(const GuardedAccess& access) {
    const Lifetime* lifetime = access.storage.lifetime.get();
    if (lifetime == nullptr || !access.operation.checked) return;
    if (lifetime->end || !lifetime->start || !follows(access, *lifetime->start)) report(access, *lifetime);
  }

 private:
  // A flag in memory may order what the streams do not.
  bool follows(const GuardedAccess& access, const StreamOperation& start) const {
    if (order::is_over(start, access.operation.after)) return true;
    const order::Operation allocation{start};
    const order::Timeline& timeline = machine_.ordering->timeline();
    if (access.site == nullptr) return timeline.implies(timeline.running(access.operation)->inherited, allocation);
    const Threads& thread = access.thread;
    return order::BlockOrder::of(*thread.block).follows(thread.warp, first_lane(thread.lanes), allocation);
  }

  void report(const GuardedAccess& access, const Lifetime& lifetime) {
    const Party party(access);
    if (!reported_.emplace(party.origin(), lifetime.end.has_value()).second) return;
    Finding finding{.kind = Kind::use_after_free, .locations = {party.locate()}};
    describe_memory(finding, access.storage, access.offset, access.site != nullptr ? access.site->element : 0);
    if (lifetime.end) {
      finding.summary = fmt::format("{} of a graph's memory that was freed", party.action());
      finding.locations.push_back(locate(*lifetime.end));
      finding.advice = "an order between the last use and the free. The free must depend on every node that uses it.";
    } else {
      finding.summary = fmt::format("{} of stream-ordered memory that may not be allocated yet", party.action());
      finding.locations.push_back({.action = "allocation", .actor = "the host", .host = access.storage.allocated});
      finding.advice =
          "an order between the allocation and the use. The memory exists only from its place in the "
          "allocating stream or graph, so other streams must wait for an event recorded after it.";
    }
    machine_.findings.report(std::move(finding));
  }

  const Machine& machine_;
  std::set<std::pair<uint64_t, bool>> reported_;
};

}  // namespace

void check_lifetimes(Machine& machine) {
  if (machine.options.checks) machine.observers.add<LifetimeChecker>(machine);
}

}  // namespace simtcheck::sim
