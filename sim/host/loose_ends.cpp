#include "sim/host/loose_ends.h"

#include <fmt/format.h>

#include "sim/host/caller.h"

namespace simtcheck::sim::host {

void UnseenErrors::add_launch(const Caller& caller, const Failure& failure, std::string_view error_name) {
  const bool has_own_report = failure.error == Error::illegal_address || failure.error == Error::misaligned_address ||
                              failure.error == Error::illegal_instruction || failure.error >= Error::hang;
  if (has_own_report || abort_) return;
  const HostSite site = caller.call().site;
  const std::string advice = "A launch with <<<>>> returns nothing: check cudaGetLastError() after it.";
  launches_[caller.id].try_emplace(
      site, Finding{.kind = Kind::api,
                    .summary = fmt::format("a launch failed with {}, and the program never saw the error", error_name),
                    .locations = {{.action = "launch", .actor = "the host", .host = site}},
                    .advice = fmt::format("The kernel did not run{}{}. {}", failure.why.empty() ? "" : ": ",
                                          failure.why, advice)});
}

std::vector<Finding> UnseenErrors::findings() const {
  std::vector<Finding> all;
  for (const auto& [thread, by_site] : launches_)
    for (const auto& [site, finding] : by_site) all.push_back(finding);
  if (abort_) all.push_back(*abort_);
  return all;
}

std::vector<Finding> leaks(const Process& process) {
  struct Lost {
    uint64_t allocations = 0;
    uint64_t bytes = 0;
  };
  std::map<HostSite, Lost> by_site;
  for (const auto& [address, note] : process.allocations) {
    const bool is_devices = note.type == MemoryType::device || note.type == MemoryType::managed;
    if (!is_devices || (note.belongs_to_graph && !note.is_live)) continue;
    ++by_site[note.site].allocations;
    by_site[note.site].bytes += note.size;
  }
  std::vector<Finding> all;
  all.reserve(by_site.size());
  for (const auto& [site, lost] : by_site) {
    all.push_back({.kind = Kind::leak,
                   .summary = fmt::format("{} bytes of device memory, in {} allocation{}, are never freed", lost.bytes,
                                          lost.allocations, lost.allocations == 1 ? "" : "s"),
                   .locations = {{.action = "allocation", .actor = "the host", .host = site}},
                   .advice = "a cudaFree() before the program ends."});
  }
  return all;
}

}  // namespace simtcheck::sim::host
