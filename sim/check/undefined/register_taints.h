#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <utility>
#include <vector>

#include "sim/check/undefined/detours.h"
#include "sim/exec/warp.h"
#include "sim/memory/defined_bytes.h"

namespace simtcheck::sim {

struct RegisterTaint {
  LaneMask lanes = 0;  // The rest means nothing for the others.
  std::array<uint64_t, kWarpSize> undefined_bits;
  std::array<Taint, kWarpSize> taints;
};

// Lanes that undefined data has sent one way or the other, and that have yet to come to the join.
struct OpenDetour {
  const Detour* detour;
  LaneMask lanes;
  Taint taint;
  uint32_t passes = 0;
};

// The registers of one frame that hold undefined bits. A frame is followed for just as long as it has any, or an open
// detour, and most never do.
class RegisterTaints final : public Attachment {
 public:
  static const RegisterTaint* find(const Frame& frame, Slot slot, LaneMask lanes) {
    if (!frame.followed || bank_of(slot) != kFrameBank) return nullptr;
    const auto& entry_of = static_cast<const RegisterTaints&>(*frame.taints).entry_of_;
    const RegisterTaint* entry = key(slot) < entry_of.size() ? entry_of[key(slot)] : nullptr;
    return entry != nullptr && (entry->lanes & lanes) != 0 ? entry : nullptr;
  }

  static void set(Frame& frame, Slot slot, int lane, uint64_t undefined_bits, const Taint& taint) {
    RegisterTaints& all = attached<RegisterTaints>(frame.taints);
    if (!std::exchange(frame.followed, true)) all.forget_last_call();
    if (key(slot) >= all.entry_of_.size()) all.entry_of_.resize(key(slot) + 1);
    RegisterTaint*& entry = all.entry_of_[key(slot)];
    if (entry == nullptr) entry = &all.entries_.emplace_back();
    all.count_ += entry->lanes == 0 ? 1 : 0;
    entry->lanes |= lane_bit(lane);
    entry->undefined_bits[lane] = undefined_bits;
    entry->taints[lane] = taint;
  }

  static void clear(Frame& frame, Slot slot, LaneMask lanes) {
    if (find(frame, slot, lanes) == nullptr) return;
    auto& all = static_cast<RegisterTaints&>(*frame.taints);
    LaneMask& tainted = all.entry_of_[key(slot)]->lanes;
    tainted &= ~lanes;
    all.count_ -= tainted == 0 ? 1 : 0;
    update_following(frame);
  }

  // The frame must be followed.
  static std::vector<OpenDetour>& detours(const Frame& frame) {
    return static_cast<RegisterTaints&>(*frame.taints).detours_;
  }

  static void update_following(Frame& frame) {
    const auto& all = static_cast<const RegisterTaints&>(*frame.taints);
    frame.followed = all.count_ != 0 || !all.detours_.empty();
  }

  // The detour that the lane is on, in this frame or a caller's.
  static const OpenDetour* detour_of(const Frame& frame, int lane) {
    for (const Frame* at = &frame; at != nullptr; at = at->caller) {
      if (!at->followed) continue;
      for (const OpenDetour& open : detours(*at)) {
        if ((open.lanes & lane_bit(lane)) != 0) return &open;
      }
    }
    return nullptr;
  }

 private:
  void forget_last_call() {
    detours_.clear();
    if (std::exchange(count_, 0) == 0) return;
    for (RegisterTaint& entry : entries_) entry.lanes = 0;
  }

  static uint32_t key(Slot slot) { return offset_of(slot) / 4; }

  uint32_t count_ = 0;
  std::vector<RegisterTaint*> entry_of_;
  std::list<RegisterTaint> entries_;
  std::vector<OpenDetour> detours_;
};

}  // namespace simtcheck::sim
