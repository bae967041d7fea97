#include "sim/base/operation.h"

#include <fmt/format.h>

namespace simtcheck::sim {
namespace {

std::string coordinates(uint64_t linear, const std::array<uint32_t, 3>& extent) {
  return fmt::format("({},{},{})", linear % extent[0], linear / extent[0] % extent[1], linear / extent[0] / extent[1]);
}

}  // namespace

uint64_t cluster_of(const StreamOperation& launch, uint64_t block) {
  uint64_t stride = 1;
  for (size_t axis = 0; axis < 3; stride *= launch.grid[axis++])
    block -= block / stride % launch.grid[axis] % launch.cluster[axis] * stride;
  return block;
}

std::string block_name(const StreamOperation& launch, uint64_t block) {
  return "block " + coordinates(block, launch.grid);
}

std::string thread_name(const StreamOperation& launch, uint64_t block, uint32_t thread) {
  return fmt::format("{} thread {}", block_name(launch, block), coordinates(thread, launch.block));
}

Location locate(const StreamOperation& operation) {
  return {.action = std::string(operation.name), .actor = "the host", .host = operation.host};
}

}  // namespace simtcheck::sim
