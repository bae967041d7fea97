#include "sim/host/launches.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/host/h100.h"

namespace simtcheck::sim::host {
namespace {

constexpr uint64_t kMaxThreads = uint64_t{1} << 36;  // Even an empty kernel would take minutes.

uint64_t volume(const Dimensions& sizes) { return uint64_t{sizes[0]} * sizes[1] * sizes[2]; }

std::string text(const Dimensions& sizes) { return fmt::format("{} x {} x {}", sizes[0], sizes[1], sizes[2]); }

bool fits(const Dimensions& sizes, const Dimensions& most) {
  return std::ranges::equal(sizes, most, [](uint32_t size, uint32_t limit) { return size >= 1 && size <= limit; });
}

void check_shape(const Caller& caller, Function& function, const Dimensions& grid, const Dimensions& block,
                 uint64_t dynamic_shared) {
  const Error bad_shape = caller.dialect.cuda_12 ? Error::invalid_configuration : Error::invalid_value;

  if (!fits(grid, h100::kLargestGrid))
    throw Failure{bad_shape, fmt::format("its grid of {} blocks is empty, or larger than {}", text(grid),
                                         text(h100::kLargestGrid))};
  if (!fits(block, h100::kLargestBlock) || volume(block) > h100::kThreadsPerBlock) {
    throw Failure{bad_shape, fmt::format("its block of {} threads is empty, or larger than {} or {} in all",
                                         text(block), text(h100::kLargestBlock), h100::kThreadsPerBlock)};
  }
  if (volume(block) > function.launch_bound() || function.info().function->required_threads.value_or(block) != block)
    throw Failure{Error::invalid_value,
                  fmt::format("its block of {} threads does not fit its launch bounds", text(block))};
  if (volume(block) > function.max_threads()) {
    throw Failure{
        Error::launch_out_of_resources,
        fmt::format("with {} registers each, a block holds {} threads and not {}. __launch_bounds__ makes it use fewer",
                    function.registers(), function.max_threads(), volume(block))};
  }
  if (dynamic_shared > function.dynamic_shared_limit()) {
    throw Failure{
        Error::invalid_value,
        fmt::format(
            "it asks for {} bytes of dynamic shared memory, and may have {} unless cudaFuncSetAttribute allows more",
            dynamic_shared, function.dynamic_shared_limit())};
  }
}

}  // namespace

KernelWork kernel_work(const Caller& caller, const Context& context, const void* function, const Dimensions& grid,
                       const Dimensions& block, uint64_t dynamic_shared, const Arguments& arguments) {
  Function& found = caller.process.registry.function(context, function);
  const ptx::Function& entry = *found.info().function;
  check_shape(caller, found, grid, block, dynamic_shared);
  if (volume(grid) > kMaxThreads / volume(block)) {
    caller.refuse(fmt::format("a launch of {} blocks of {} threads passes the simulator's limit of 2^36 threads",
                              volume(grid), volume(block)));
  }

  KernelWork work{&found, function, {grid, block, static_cast<uint32_t>(dynamic_shared)}};
  work.shape.device = (found.library->context ? *found.library->context : context).device.ordinal;
  if (const auto cluster = found.required_cluster()) {
    for (size_t axis = 0; axis < grid.size() && entry.blocks_are_clusters; ++axis)
      work.shape.grid[axis] *= (*cluster)[axis];
    set_cluster(work, *cluster);
  }
  for (size_t i = 0; i < entry.parameters.size(); ++i) {
    const std::byte* bytes = nullptr;
    if (arguments.pointers) {
      bytes = static_cast<const std::byte*>(arguments.pointers[i]);
    } else if (const auto [offset, size] = found.parameter(i); offset + size <= arguments.packed.size()) {
      bytes = &arguments.packed[offset];
    }
    require(bytes != nullptr);
    work.arguments.emplace_back(bytes, bytes + entry.parameters[i].size);
  }
  return work;
}

void set_cooperative(Process& process, KernelWork& work, bool cooperative) {
  LaunchShape& shape = work.shape;
  shape.cooperative = false;
  if (!cooperative) return;
  const auto threads = static_cast<uint32_t>(volume(shape.block));
  const uint32_t resident = process.system().resident_blocks(work.function->kernel(), threads, shape.dynamic_shared);
  require(volume(shape.grid) <= resident, Error::cooperative_launch_too_large);
  shape.cooperative = true;
}

void set_cluster(KernelWork& work, const Dimensions& blocks) {
  if (blocks == Dimensions{}) return;
  Function& function = *work.function;
  const auto fail = [&](const std::string& why) {
    throw Failure{Error::invalid_cluster_size, fmt::format("its cluster of {} blocks {}", text(blocks), why)};
  };
  if (const auto required = function.required_cluster(); required && *required != blocks)
    fail("is not the kernel's own " + text(*required));
  const uint32_t most = function.largest_cluster();
  if (!fits(blocks, {most, most, most}) || volume(blocks) > most)
    fail(fmt::format("is empty, or larger than {} in all", most));
  if (!std::ranges::equal(work.shape.grid, blocks, [](uint32_t whole, uint32_t part) { return whole % part == 0; }))
    fail("does not divide its grid of " + text(work.shape.grid));
  work.shape.cluster = blocks;
  work.shape.names_cluster = true;
}

void check_launch(const KernelWork& work, const Stream& on) {
  if (std::cmp_not_equal(work.shape.device, on.context.device.ordinal))
    throw Failure{Error::invalid_handle, fmt::format("its stream belongs to device {}, and the kernel to device {}",
                                                     on.context.device.ordinal, work.shape.device)};
  if (work.function->info().function->needs_cluster && !work.shape.names_cluster)
    throw Failure{Error::invalid_cluster_size, "the kernel needs a cluster size, and the launch gives none"};
}

}  // namespace simtcheck::sim::host
