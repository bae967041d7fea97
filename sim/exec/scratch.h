// Runs a step away from its own frame, and reaches registers a lane at a time.
#pragma once

#include "sim/exec/machine.h"

namespace simtcheck::sim {

// A copy of a step whose operands all lie in a frame of its own.
struct Scratch {
  explicit Scratch(const Step& original);

  StepInfo info;
  Step step;
  Frame frame;
};

uint64_t read_lane(const Registers& registers, const Register& source, int lane);
void write_lane(Registers& registers, const Register& target, int lane, uint64_t value);
void copy_lanes(const Context& context, const Frame& from, const Register& source, Frame& to, const Register& target,
                LaneMask lanes);

}  // namespace simtcheck::sim
