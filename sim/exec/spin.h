// Shows that a loop is waiting, instead of guessing it from a timer.
//
// At a latch, a warp's probe notes the live registers and then watches what the lanes read. If they come back to that
// latch with the same registers, having changed no memory and seen no change, every later round would be the same. They
// park until a watched word changes. The probe waits twice as long after each miss, so it finds a cycle of any length.
// A loop with a block barrier in it parks only when every warp of the block is in such a cycle.
#pragma once

#include "sim/exec/machine.h"

namespace simtcheck::sim {

// May park or hold the path. Returns whether the warp should give up its turn.
bool pass_latch(Context& context, Path& path, const Step& latch);

// The running warp did something that another round would not repeat.
inline void disarm_probe(Context& context) {
  if (context.warp->probe.armed) context.warp->disarm_probe();
}
void retire_probe(Machine& machine, Warp& warp);

// The running warp has read these bytes. Only an armed probe cares.
void watch(Context& context, const Step& step, Storage& storage, uint64_t offset, uint64_t size);
// The running warp has changed these bytes.
void note_change(Context& context, Storage& storage, uint64_t offset, uint64_t size);

// Whether an access by the running warp may start or end a spin. If so it takes `follow_for_spins`, and otherwise a
// change needs only `note_progress`.
inline bool concerns_spins(const Context& context, const Storage& storage, Effect effect) {
  return context.warp->probe.armed || (effect != Effect::read && storage.watches);
}
void follow_for_spins(const StepAccess& access);

inline void note_progress(Context& context) {
  context.warp->probe.fruitless_polls = 0;
  context.progress.polls_since_change = 0;
}

}  // namespace simtcheck::sim
