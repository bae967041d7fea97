// Rule: a shared variable has only the alignment that it declares. Each starts at an aligned address here, so the code
// is judged and not the address. It is a note if no order of the kernel's variables could misalign this one.
#include <fmt/format.h>

#include <algorithm>

#include "sim/check/checks.h"
#include "sim/check/reporter.h"

namespace simtcheck::sim {
namespace {

class AlignmentChecker {
 public:
  void on(const UnderAligned& event) {
    const StepAccess& access = event.access;
    Context& context = access.context;
    if (access.storage.space != ptx::Space::shared || !reporter_.is_first(context, access.step)) return;
    const uint32_t needed = access.site->size;
    const std::vector<SharedVariable>& all = context.launch->code.shared;
    const SharedVariable& own = all[(access.storage.address - kSharedWindow) >> kSharedStretchBits];
    const auto upsets = [&](const SharedVariable& other) { return &other != &own && other.size % needed != 0; };
    const auto culprit = std::ranges::find_if(all, upsets);
    const int lane = first_lane(access.threads.lanes);
    Finding finding{
        .kind = Kind::misaligned,
        .note = culprit == all.end(),
        .summary = fmt::format("{}-byte access to a shared variable that is only promised an alignment of {}", needed,
                               own.alignment),
        .locations = {locate(*context.warp, lane, access.step, access.site->effect == Effect::read ? "read" : "write")},
        .advice =
            fmt::format("alignas({}) on the variable. {}", needed,
                        culprit == all.end() ? "It is aligned now only through the sizes of the kernel's others."
                                             : fmt::format("It may be placed after one of {} bytes.", culprit->size))};
    describe_memory(finding, access.storage, access.offset(lane));
    context.machine->findings.report(std::move(finding));
  }

 private:
  StepReporter reporter_;
};

}  // namespace

void check_alignment(Machine& machine) {
  if (machine.options.checks) machine.observers.add<AlignmentChecker>();
}

}  // namespace simtcheck::sim
