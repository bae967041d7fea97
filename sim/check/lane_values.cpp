#include "sim/check/lane_values.h"

#include <fmt/format.h>

#include "sim/memory/region.h"
#include "sim/text/values.h"

namespace simtcheck::sim {

std::string lane_value_text(const WarpAccess& access, int lane) {
  const Site& site = *access.site;
  const Region& region = *access.region;
  const uint64_t offset = access.address[lane] - region.address;
  if (region.data == nullptr || offset + site.size > region.size || site.element == 0) return "";
  const auto text = [&](const std::byte* bytes) { return value_text({bytes, site.size}, site.element); };
  const std::byte* held = region.data + offset;
  const size_t own = size_t{site.size} * lane;
  if (site.effect == Effect::read) return "reads " + text(access.values != nullptr ? access.values + own : held);
  if (access.values == nullptr) return "";
  if (site.effect == Effect::write) return fmt::format("writes {} over {}", text(access.values + own), text(held));
  const std::string before = text(access.before + own);
  const std::string after = text(access.values + own);
  return before == after ? fmt::format("finds {} and leaves it", before)
                         : fmt::format("changes {} to {}", before, after);
}

}  // namespace simtcheck::sim
