#include "sim/exec/warp.h"

#include <cstring>

#include "sim/exec/block.h"

namespace simtcheck::sim {

LaneMask Warp::lanes_in(Path::State state) const {
  LaneMask lanes = 0;
  for (uint32_t path = 0; path < path_count; ++path) lanes |= paths[path].state == state ? paths[path].lanes : 0;
  return lanes;
}

void Warp::change_state(Path::State from, Path::State to) {
  for (Path& path : all_paths()) {
    if (path.state == from) path.state = to;
  }
}

// The deepest call goes first, and within a frame the lowest step: so lanes wait for each other where they can.
bool Warp::select_among_many() {
  if (lanes_in(Path::State::ready) == 0) change_state(Path::State::held, Path::State::ready);
  running = nullptr;
  for (Path& path : all_paths()) {
    if (path.state != Path::State::ready) continue;
    if (running == nullptr ||
        (path.frame == running->frame ? path.step < running->step : path.frame->depth > running->frame->depth)) {
      running = &path;
    }
  }
  if (running == nullptr) return false;
  // The first of equal paths was chosen, so removing later ones never moves it.
  stop = kNoStop;
  for (uint32_t index = path_count; index-- > 0;) {
    Path& other = paths[index];
    if (&other == running || other.state != Path::State::ready || other.frame != running->frame) continue;
    if (other.step == running->step && &other > running) {
      running->lanes |= other.lanes;
      remove(other);
    } else if (other.step > running->step && other.step < stop) {
      stop = other.step;
    }
  }
  return true;
}

void Warp::let_ahead(LaneMask leaders) {
  change_state(Path::State::held, Path::State::ready);
  const LaneMask behind = running->lanes & ~leaders;
  if (behind != 0) (behind == running->lanes ? *running : split_off(*running, behind)).state = Path::State::held;
  interrupted = false;
}

void Warp::disarm_probe() {
  probe.armed = probe.reads_fresh = false;
  probe.patience = SpinProbe::kFirstPatience;
  ++block->unrest;
  if (probe.watcher != nullptr && lanes_in(Path::State::parked) == 0)
    probe.watcher->valid_from = ++probe.watcher->generation;
}

void clear_unset_registers(Frame& frame) {
  frame.followed = false;
  for (const Register& unset : frame.routine->unset)
    std::memset(frame.registers.at<std::byte>(unset.slot), 0, row_size(unset.width));
}

}  // namespace simtcheck::sim
