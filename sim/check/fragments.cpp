// Rule: until wgmma.wait_group has seen a wgmma out, only another wgmma may add to its sums, and nothing may read them
// or change the registers that it takes A from. A move is no access, since ptxas gives both ends one register.
#include "sim/check/checks.h"
#include "sim/check/reporter.h"
#include "sim/exec/machine.h"

namespace simtcheck::sim {
namespace {

// The last wgmma that used a register. Groups count from 1.
struct Claim {
  uint64_t group = 0;
  const Step* product = nullptr;
};

struct Claims final : Attachment {
  uint64_t committed = 0;
  uint64_t over = 0;
  std::vector<Claim> as_sum;
  std::vector<Claim> as_factor;
};

Claims& claims_of(const Threads& threads) {
  return attached<Claims>(static_cast<Block*>(threads.block)->warps[threads.warp].fragments);
}

class FragmentChecker {
 public:
  static void on(const ProductsCommitted& event) { ++claims_of(event.threads).committed; }

  static void on(const ProductsAwaited& event) {
    Claims& claims = claims_of(event.threads);
    claims.over = std::max(claims.over, claims.committed - std::min<uint64_t>(claims.committed, event.groups_left));
  }

  void on(const FragmentsUsed& event) {
    const auto& [context, step] = event;
    const auto& form = std::get<FragmentForm>(step.info->form);
    Claims& claims = claims_of(context.threads(kAllLanes));
    claims.as_sum.resize(context.launch->code.fragment_registers);
    claims.as_factor.resize(claims.as_sum.size());
    const bool is_product = step.info->action == Action::issue_product;
    Claim passed_on = is_product ? Claim{claims.committed + 1, &step} : Claim{};
    for (const uint32_t read : form.read) {
      const Claim& claim = claims.as_sum[read];
      if (is_product) claims.as_factor[read] = passed_on;
      if (claim.group <= claims.over) continue;
      form.only_moves ? static_cast<void>(passed_on = claim) : report(event, claims, claim, "read", "sums");
    }
    for (const uint32_t written : form.written) {
      if (claims.as_factor[written].group > claims.over)
        report(event, claims, claims.as_factor[written], "write", "operand");
      claims.as_sum[written] = passed_on;
    }
  }

 private:
  void report(const FragmentsUsed& event, const Claims& claims, const Claim& claim, const std::string& action,
              const std::string& what) {
    const auto& [context, step] = event;
    if (!reporter_.is_first(context, step, claim.product)) return;
    const bool is_committed = claim.group <= claims.committed;
    context.machine->findings.report(
        {.kind = Kind::race,
         .summary = action + " of the registers that hold a wgmma's " + what + " while it may still be running",
         .locations = {locate(*context.warp, 0, *claim.product, "wgmma"), locate(*context.warp, 0, step, action)},
         .advice = std::string("missing: ") + (is_committed ? "" : "wgmma.commit_group and then ") +
                   "wgmma.wait_group " + std::to_string(is_committed ? claims.committed - claim.group : 0) +
                   " before the " + action + "."});
  }

  StepReporter reporter_;
};

}  // namespace

void check_fragments(Machine& machine) {
  if (machine.options.checks) machine.observers.add<FragmentChecker>();
}

}  // namespace simtcheck::sim
