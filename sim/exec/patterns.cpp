// Works out once what a hoisted row of shared addresses looks like.
#include <algorithm>
#include <span>

#include "sim/exec/handlers.h"
#include "sim/exec/places.h"

namespace simtcheck::sim {
namespace {

void describe(const Instruction& instruction, Registers& registers, LaneMask /*active*/) {
  const auto* row = registers.at<const uint32_t>(instruction.slot[1]);
  const auto [lowest, highest] = std::ranges::minmax(std::span(row, kWarpSize));
  Pattern pattern{.lowest = lowest, .span = highest - lowest + 4};
  bool regular = highest - lowest < 1U << kSharedStretchBits;
  for (size_t octet = 0; octet < pattern.octets.size(); ++octet) {
    pattern.octets[octet] = row[octet * kOctet] - lowest;
    regular &= pattern.octets[octet] % 4 == 0;
  }
  if (regular && has_stride<uint32_t, 4>(row)) pattern.shape = Pattern::Shape::runs;
  if (regular && has_stride<uint32_t, 0>(row)) pattern.shape = Pattern::Shape::repeats;
  *registers.at<Pattern>(instruction.slot[0]) = pattern;
}

}  // namespace

Handler pattern_handler() { return vectorised<describe>(); }

}  // namespace simtcheck::sim
