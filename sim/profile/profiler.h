// Counts what each memory instruction would cost on an H100: passes over shared memory's banks, and 32-byte sectors
// of global memory. It models no cache and no time.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "sim/base/outcome.h"
#include "sim/check/events.h"

namespace simtcheck::sim {

// All the lanes of one instruction that fall in shared memory, or all that fall in global memory, whatever the region.
struct Request {
  const Site* site;
  LaneMask lanes;
  const uint64_t* address;  // By lane.
  bool shared;
  bool matrix = false;  // ldmatrix or stmatrix: `lanes` are those that give a row's address, and `site->size` is 16.
};

class Profiler {
 public:
  // `kernel` is the launch's name, which lives as long as the simulator.
  void on_request(std::string_view kernel, const Request& request);

  // Appends a row for each instruction of each kernel, with all but `instructions` and `idle_lanes`.
  void add_to(std::vector<ProfiledLine>& profile) const;

 private:
  std::map<std::pair<uint32_t, std::string_view>, ProfiledLine> rows_;  // By site and kernel.
};

}  // namespace simtcheck::sim
