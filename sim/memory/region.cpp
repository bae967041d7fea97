#include "sim/memory/region.h"

#include <fmt/format.h>

namespace simtcheck::sim {

void describe_memory(Finding& finding, const Region& region, uint64_t offset, uint64_t element) {
  const char* what = region.variable.empty() ? "an allocation" : "a variable";
  const auto distance = static_cast<int64_t>(offset);
  if (distance < 0) {
    finding.memory = fmt::format("{} bytes before {} of {} bytes", -offset, what, region.size);
  } else if (offset >= region.size) {
    finding.memory = fmt::format("{} bytes past the end of {} of {} bytes", offset - region.size, what, region.size);
  } else {
    finding.memory = fmt::format("{} bytes into {} of {} bytes", offset, what, region.size);
  }
  const auto size = static_cast<int64_t>(element);
  if (size != 0 && distance % size == 0 && region.size != element)
    finding.memory += fmt::format(" ({}-byte element {} of {})", size, distance / size, region.size / element);
  finding.variable = region.variable;
  finding.allocated = region.allocated;
  finding.in_shared_memory = region.space == ptx::Space::shared;
}

}  // namespace simtcheck::sim
