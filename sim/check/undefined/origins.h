// Where undefined values came from, for the reports on them.
#pragma once

#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "sim/base/events.h"
#include "sim/base/finding_sink.h"
#include "sim/memory/defined_bytes.h"
#include "sim/memory/region.h"

namespace simtcheck::sim {

class Origins {
 public:
  enum class Severity : bool { finding, note };

  explicit Origins(FindingSink& findings) : findings_(findings) {}

  // Numbers an instruction for Taint::origin or Taint::stored_at. A shuffle and a store have no `region`.
  uint32_t number(const Site& site, const StreamOperation& launch, const Region* region);
  // The same for a framework's operator, which has no instructions.
  uint32_t number(const StreamOperation& operation, const Region& region) {
    return number(operators_[{operation.name, operation.host}], operation, &region);
  }

  // Whether this is the first time that a value from that origin has mattered at `use`.
  bool is_new(const Taint& taint, const void* use);
  // `outcome` ends the sentence "uninitialised data ...".
  void report(const Taint& taint, Location use, std::string_view outcome, Severity severity = Severity::finding);

 private:
  struct Entry {
    const Site* site;
    StreamOperation launch;
    Region region;  // With no data. Its space is `generic` if there is none.
  };

  FindingSink& findings_;
  std::vector<Entry> entries_;
  std::map<std::pair<std::string_view, HostSite>, Site> operators_;
  // All that a report says of an entry, so that a program's repeated launches share one.
  using Extent = std::array<uint32_t, 3>;
  std::map<std::tuple<const Site*, HostSite, Extent, Extent, HostSite, const char*, uint64_t>, uint32_t> numbers_;
  std::set<std::pair<const Site*, const void*>> reported_;
};

}  // namespace simtcheck::sim
