#include "sim/exec/context.h"

#include "sim/exec/machine.h"

namespace simtcheck::sim {

void note_undetermined(const Context& context, const Step& step, LaneMask lanes, std::string_view what) {
  context.machine->observers.emit(Undetermined{what, &step, context.threads(lanes)});
}

Location locate(const Warp& warp, int lane, const Step& step, std::string action) {
  const StreamOperation& launch = *warp.block->launch;
  return {.action = std::move(action),
          .actor = thread_name(launch, warp.block->index, warp.index * kWarpSize + lane),
          .source = step.info->source(),
          .kernel = std::string(launch.name),
          .host = launch.host};
}

}  // namespace simtcheck::sim
