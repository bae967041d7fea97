#include "sim/check/undefined/origins.h"

#include <fmt/format.h>

#include "sim/text/text.h"

namespace simtcheck::sim {
namespace {

std::string_view advice_for(const Site& site, ptx::Space space) {
  switch (space) {
    case ptx::Space::generic:
      if (site.mask_is_luck) {
        return "a mask that names every lane which must take part. __activemask() names only those that happen to run "
               "together. Use 0xffffffff, or take the mask from __ballot_sync(0xffffffff, condition) before the "
               "branch.";
      }
      return "a source lane that is in the mask and has not exited. Narrow the shuffle's width or distance, or ignore "
             "the result in the lanes whose source is absent.";
    case ptx::Space::shared:
      return "a write before the load. Shared memory starts each block with garbage: write it, then pass a barrier.";
    case ptx::Space::local:
      return "a write before the load. A local array starts with garbage.";
    default:
      return "a write before the load. CUDA does not clear the memory that it allocates: fill it, or keep the load to "
             "what was written.";
  }
}

}  // namespace

uint32_t Origins::number(const Site& site, const StreamOperation& launch, const Region* region) {
  Region copy{.space = ptx::Space::generic};
  if (region != nullptr) {
    copy = {.size = region->size, .space = region->space, .variable = region->variable, .allocated = region->allocated};
  }
  const auto [entry, is_new] = numbers_.try_emplace(
      {&site, launch.host, launch.grid, launch.block, copy.allocated, copy.variable.data(), copy.size},
      entries_.size() + 1);
  if (!is_new) return entry->second;
  entries_.push_back({&site, launch, std::move(copy)});
  return entry->second;
}

bool Origins::is_new(const Taint& taint, const void* use) {
  return reported_.emplace(entries_[taint.origin - 1].site, use).second;
}

void Origins::report(const Taint& taint, Location use, std::string_view outcome, Severity severity) {
  const auto locate = [](const Entry& entry, std::string action, std::string actor) {
    if (!entry.launch.is_kernel)
      return Location{.action = "read", .actor = std::string(entry.launch.name), .host = entry.launch.host};
    return Location{std::move(action), std::move(actor), entry.site->source, std::string(entry.launch.name),
                    entry.launch.host};
  };
  const Entry& origin = entries_[taint.origin - 1];
  const Region& region = origin.region;
  const bool is_shuffle = region.space == ptx::Space::generic;
  Finding finding{.kind = is_shuffle ? Kind::warp_sync : Kind::uninitialized,
                  .note = severity == Severity::note,
                  .summary = fmt::format(
                      "{} {}", is_shuffle ? "a value shuffled from an absent lane" : "uninitialised data", outcome),
                  .variable = std::string(region.variable),
                  .allocated = region.allocated,
                  .advice = std::string(advice_for(*origin.site, region.space)),
                  .in_shared_memory = region.space == ptx::Space::shared};
  if (region.space == ptx::Space::local) {
    finding.memory = "the thread's local memory";
  } else if (!is_shuffle) {
    finding.memory =
        fmt::format("in {} of {} bytes", region.variable.empty() ? "an allocation" : "a variable", region.size);
  }
  finding.cause = fmt::format(
      "what {} gives", position(origin.launch.is_kernel ? origin.site->source : findings_.resolve(origin.launch.host)));
  const std::string loader = origin.launch.is_kernel ? thread_name(origin.launch, taint.block, taint.thread) : "";
  finding.locations.push_back(locate(origin, is_shuffle ? "shuffle" : "load", loader));
  if (taint.stored_at != 0)
    finding.locations.push_back(locate(entries_[taint.stored_at - 1], "store of the result", "the kernel"));
  finding.locations.push_back(std::move(use));
  findings_.report(std::move(finding));
}

}  // namespace simtcheck::sim
