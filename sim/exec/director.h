// Under Policy::directed, threads stop before each strong access, and a director makes it for them. See sim/prove.
#pragma once

#include "sim/exec/context.h"

namespace simtcheck::sim {

class Launch;

class Director {
 public:
  // In place of the step's own handler.
  virtual void reach(Context& context, const Step& step, LaneMask active) = 0;
  // Lets some threads go on. False if none can.
  virtual bool go_on(Context& context, bool others_can_run) = 0;
  // The lanes have waited for each other at a collective.
  virtual void meet(Context& context, const Step& step, LaneMask lanes) = 0;
  // Before its first block starts.
  virtual void begin(Launch& launch, bool fits_at_once) = 0;
  // A launch has no room for its next block, and another launch may be what takes it.
  virtual void note_contest_for_room() = 0;
  virtual void drop_all() = 0;

 protected:
  ~Director() = default;
};

}  // namespace simtcheck::sim
