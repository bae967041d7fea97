// What a case can ask of the simulator, and learn from it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "simtcheck/counts.h"

namespace simtcheck {

enum class LaunchOrder : uint8_t { forward, reverse, shuffled };

struct Device {
  uint32_t multiprocessors = 132;
  uint32_t max_resident_blocks = 0;  // Over the whole device. 0 leaves it to occupancy.
  LaunchOrder launch_order = LaunchOrder::forward;
  uint32_t count = 1;  // How many such devices there are, up to 16.
};

struct Profile {
  struct Line {
    std::string kernel;  // Mangled.
    std::string file;
    uint32_t line = 0;
    std::string ptx;  // The text of an instruction there.
    Counts counts;
  };
  std::vector<Line> lines;

  // The sum over the kernels whose name contains `kernel`.
  Counts total(std::string_view kernel = "") const;
};

}  // namespace simtcheck
