#pragma once

#include "sim/exec/machine.h"

namespace simtcheck::sim {

// Who made a GuardedAccess, in a form that outlasts the operation.
struct Party {
  explicit Party(const GuardedAccess& access)
      : operation(access.operation), site(access.site), writes(access.effect != Effect::read) {
    if (site == nullptr) return;
    block = access.thread.block->index;
    thread = access.thread.warp * kWarpSize + first_lane(access.thread.lanes);
  }

  const char* action() const { return writes ? "write" : "read"; }

  Location locate() const {
    if (site == nullptr) return {.action = action(), .actor = std::string(operation.name), .host = operation.host};
    return {action(), thread_name(operation, block, thread), site->source, std::string(operation.name), operation.host};
  }

  // Tells it from parties at other lines.
  uint64_t origin() const {
    return site != nullptr ? site->id : uint64_t{1} << 32 | static_cast<uint32_t>(operation.host);
  }

  StreamOperation operation;
  const Site* site;
  bool writes;
  uint64_t block = 0;
  uint32_t thread = 0;
};

}  // namespace simtcheck::sim
