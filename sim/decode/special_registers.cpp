#include "sim/decode/special_registers.h"

#include <string>
#include <unordered_map>

namespace simtcheck::sim {
namespace {

SpecialRegister word(Special holds, Bank depends_on, uint64_t which = 0) {
  return {holds, depends_on, Width::word, which};
}

std::unordered_map<std::string, SpecialRegister> make_table() {
  constexpr uint64_t kWarpSlots = 64;
  std::unordered_map<std::string, SpecialRegister> table = {
      {"%laneid", word(Special::lane_index, kLaunchBank)},
      {"%warpid", word(Special::warp_index, kShapeBank)},
      {"%nwarpid", word(Special::constant, kLaunchBank, kWarpSlots)},
      {"%smid", word(Special::multiprocessor, kBlockBank)},
      {"%nsmid", word(Special::multiprocessors, kLaunchBank)},
      {"%gridid", {Special::grid_id, kLaunchBank, Width::wide}},
      {"%lanemask_lt", word(Special::lane_mask, kLaunchBank, 1)},
      {"%lanemask_eq", word(Special::lane_mask, kLaunchBank, 2)},
      {"%lanemask_le", word(Special::lane_mask, kLaunchBank, 3)},
      {"%lanemask_gt", word(Special::lane_mask, kLaunchBank, 4)},
      {"%lanemask_ge", word(Special::lane_mask, kLaunchBank, 6)},
      {"%dynamic_smem_size", word(Special::shared_size, kLaunchBank)},
      {"%total_smem_size", word(Special::shared_size, kLaunchBank, 1)},
      {"%aggr_smem_size", word(Special::shared_size, kLaunchBank, 1)},
      {"%envreg1", word(Special::grid_barrier, kLaunchBank, 32)},
      {"%envreg2", word(Special::grid_barrier, kLaunchBank)},
      {"%clock", {Special::cycles, kFrameBank}},
      {"%clock_hi", {Special::cycles, kFrameBank, Width::word, 32}},
      {"%clock64", {Special::cycles, kFrameBank, Width::wide}},
      {"%globaltimer", {Special::nanoseconds, kFrameBank, Width::wide}},
      {"%globaltimer_lo", {Special::nanoseconds, kFrameBank}},
      {"%globaltimer_hi", {Special::nanoseconds, kFrameBank, Width::word, 32}},
      {"%cluster_ctarank", word(Special::index_in_cluster, kBlockBank, 3)},
      {"%cluster_nctarank", word(Special::cluster_size, kLaunchBank, 3)},
      {"%is_explicit_cluster", {Special::is_explicit_cluster, kLaunchBank, Width::predicate}},
  };
  for (uint64_t axis = 0; axis < 3; ++axis) {
    const std::string field = {'.', "xyz"[axis]};
    table["%tid" + field] = word(Special::thread_index, kShapeBank, axis);
    table["%ntid" + field] = word(Special::block_size, kLaunchBank, axis);
    table["%ctaid" + field] = word(Special::block_index, kBlockBank, axis);
    table["%nctaid" + field] = word(Special::grid_size, kLaunchBank, axis);
    table["%clusterid" + field] = word(Special::cluster_index, kBlockBank, axis);
    table["%nclusterid" + field] = word(Special::clusters_in_grid, kLaunchBank, axis);
    table["%cluster_ctaid" + field] = word(Special::index_in_cluster, kBlockBank, axis);
    table["%cluster_nctaid" + field] = word(Special::cluster_size, kLaunchBank, axis);
  }
  for (int number = 0; number < 32; ++number)
    table.try_emplace("%envreg" + std::to_string(number), word(Special::constant, kLaunchBank));
  return table;
}

}  // namespace

std::optional<SpecialRegister> find_special_register(std::string_view name) {
  static const auto table = make_table();
  const auto found = table.find(std::string(name));
  return found == table.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace simtcheck::sim
