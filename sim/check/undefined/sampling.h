// Finds which bits of an instruction's result depend on the undefined bits of its inputs. Instructions know nothing of
// this: the step is run again with those bits set in several ways, and the output bits that change are the ones.
#pragma once

#include <array>
#include <vector>

#include "sim/check/undefined/register_taints.h"
#include "sim/exec/context.h"

namespace simtcheck::sim {

using LaneValues = std::array<uint64_t, kWarpSize>;

struct TaintedOperand {
  uint32_t index;
  const RegisterTaint* taint;

  uint64_t bits(int lane) const { return (taint->lanes & lane_bit(lane)) != 0 ? taint->undefined_bits[lane] : 0; }
};

// For each output, its undefined bits in each of the `active` lanes.
std::vector<LaneValues> sample(Context& context, const Step& step, LaneMask active,
                               const std::vector<TaintedOperand>& tainted);

}  // namespace simtcheck::sim
