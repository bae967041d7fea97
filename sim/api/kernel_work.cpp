// The checks of a launch.
#include <fmt/core.h>

#include "sim/api/h100.h"
#include "sim/api/modules.h"
#include "sim/api/simulation.h"
#include "sim/api/work.h"

namespace simtcheck::sim::runtime {
namespace {

constexpr uint64_t kMaxThreads = uint64_t{1} << 36;  // Even an empty kernel would take minutes.

using Extent = std::array<uint32_t, 3>;

uint64_t volume(const Extent& extent) { return uint64_t{extent[0]} * extent[1] * extent[2]; }

bool fits(const Extent& extent, const Extent& most) {
  return std::ranges::equal(extent, most, [](uint32_t size, uint32_t limit) { return size >= 1 && size <= limit; });
}

}  // namespace

KernelWork kernel_work(const void* function, dim3 grid, dim3 block, size_t shared, void** arguments) {
  Function& found = registry().function(function);
  const ptx::Function& entry = *device().info(found.kernel()).function;
  const LaunchShape shape{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, static_cast<uint32_t>(shared)};
  require(fits(shape.grid, h100::kLargestGrid) && fits(shape.block, h100::kLargestBlock) &&
              volume(shape.block) <= h100::kThreadsPerBlock,
          host_thread().cuda_12 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue);
  require(volume(shape.block) <= found.max_threads() && entry.required_threads.value_or(shape.block) == shape.block);
  require(shared <= found.dynamic_shared_limit());
  if (volume(shape.grid) > kMaxThreads / volume(shape.block)) {
    refuse_here(fmt::format("a launch of {} blocks of {} threads passes the simulator's limit of 2^36 threads",
                            volume(shape.grid), volume(shape.block)));
  }

  KernelWork work{&found, function, shape};
  for (const ptx::Variable& parameter : entry.parameters) {
    require(arguments != nullptr);
    const auto* bytes = &given(static_cast<const std::byte*>(*arguments++));
    work.arguments.emplace_back(bytes, bytes + parameter.size);
  }
  return work;
}

void make_cooperative(KernelWork& work) {
  const LaunchShape& shape = work.shape;
  const auto threads = static_cast<uint32_t>(volume(shape.block));
  require(volume(shape.grid) <= device().resident_blocks(work.function->kernel(), threads, shape.dynamic_shared),
          cudaErrorCooperativeLaunchTooLarge);
  work.shape.cooperative = true;
}

// Priorities, cache hints and early launch change when a kernel runs. Stream order is always one right answer.
void apply_attribute(KernelWork& work, cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value) {
  constexpr int kNewestAttribute = 32;
  require(id >= 0 && id <= kNewestAttribute);
  if (id == cudaLaunchAttributeCooperative) {
    work.shape.cooperative = false;
    if (value.cooperative) make_cooperative(work);
  }
  if (id == cudaLaunchAttributeClusterDimension &&
      volume({value.clusterDim.x, value.clusterDim.y, value.clusterDim.z}) > 1) {
    refuse_here("thread block clusters are not supported");
  }
}

}  // namespace simtcheck::sim::runtime
