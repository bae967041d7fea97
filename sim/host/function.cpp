// A kernel's attributes and occupancy.
#include <fmt/format.h>

#include <algorithm>

#include "sim/base/lanes.h"
#include "sim/base/names.h"
#include "sim/base/refused.h"
#include "sim/exec/occupancy.h"
#include "sim/host/h100.h"
#include "sim/host/modules.h"
#include "sim/host/run.h"
#include "sim/memory/address_map.h"

namespace simtcheck::sim::host {

Kernel& Function::kernel() {
  if (loaded) return *loaded;
  System& system = library->run.system();
  loaded = system.find_kernel(library->program(name), name);
  if (!loaded) throw Refused(fmt::format("the program's PTX has no kernel {}", demangle(name)));
  if (const auto found = library->registers.find(name); found != library->registers.end())
    system.set_registers(*loaded, found->second);
  return *loaded;
}

uint32_t Function::registers() { return library->run.system().registers(kernel()); }

const KernelInfo& Function::info() { return library->run.system().info(kernel()); }

Function::Parameter Function::parameter(size_t index) {
  const std::vector<ptx::Variable>& parameters = info().function->parameters;
  require(index < parameters.size());
  uint64_t end = 0;
  for (const ptx::Variable& parameter : std::span(parameters).first(index + 1))
    end = round_up(end, parameter.alignment) + parameter.size;
  return {end - parameters[index].size, parameters[index].size};
}

uint32_t Function::max_threads() {
  return registers() == 0 ? launch_bound() : std::min(launch_bound(), warps_that_fit(registers()) * kWarpSize);
}

uint32_t Function::launch_bound() {
  const ptx::Function& entry = *info().function;
  const auto bounds = entry.required_threads ? entry.required_threads : entry.max_threads;
  const uint64_t most = bounds ? uint64_t{(*bounds)[0]} * (*bounds)[1] * (*bounds)[2] : h100::kThreadsPerBlock;
  return static_cast<uint32_t>(std::min<uint64_t>(most, h100::kThreadsPerBlock));
}

uint32_t Function::dynamic_shared_limit() {
  const uint32_t fixed = info().static_shared;
  return chosen_shared_limit.value_or(h100::kSharedPerBlock - std::min(fixed, h100::kSharedPerBlock));
}

void Function::set_dynamic_shared_limit(int bytes) {
  require(bytes >= 0 && int64_t{bytes} + info().static_shared <= h100::kSharedPerBlockOptIn);
  chosen_shared_limit = bytes;
}

void Function::set_carveout(int percent) {
  require(percent >= -1 && percent <= 100);
  carveout = percent;
}

int Function::blocks_per_multiprocessor(int threads, uint64_t dynamic_shared) {
  require(threads > 0);
  if (threads > static_cast<int>(h100::kThreadsPerBlock) || dynamic_shared > dynamic_shared_limit()) return 0;
  return static_cast<int>(library->run.system().blocks_per_multiprocessor(kernel(), threads, dynamic_shared));
}

uint32_t Function::dynamic_shared_for(int blocks, int threads) {
  require(blocks > 0 && blocks <= blocks_per_multiprocessor(threads, 0));
  return std::min(h100::kSharedPerMultiprocessor / blocks - info().static_shared, dynamic_shared_limit());
}

int Function::resident_clusters(uint32_t blocks, int threads, uint64_t dynamic_shared) {
  if (blocks_per_multiprocessor(threads, dynamic_shared) == 0) return 0;
  return static_cast<int>(library->run.system().resident_blocks(kernel(), threads, dynamic_shared) / blocks);
}

uint32_t Function::largest_cluster() {
  const uint32_t most = allows_large_clusters ? h100::kLargestCluster : h100::kPortableCluster;
  const uint32_t bound = info().function->max_cluster_blocks;
  return bound != 0 ? std::min(most, bound) : most;
}

std::optional<Dimensions> Function::required_cluster() {
  if (chosen_cluster == Dimensions{}) return info().function->required_cluster;
  return chosen_cluster;
}

}  // namespace simtcheck::sim::host
