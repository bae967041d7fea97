#include "sim/check/race/history.h"

#include <algorithm>

namespace simtcheck::sim::race {
namespace {

// Past this the shadow is smaller, since it forgets. A form's number must fit its record, too.
uint64_t longest_tape(const Region& region) { return std::clamp<uint64_t>(4 * region.size, 384 << 10, 2U << 30); }

template <class Entry>
Stamp stamp_of(const Entry& entry) {
  if constexpr (std::is_same_v<Entry, Access>) {
    return entry;
  } else {
    return entry.access;
  }
}

}  // namespace

History::History(const Timeline& timeline, const Region& region)
    : timeline_(timeline),
      region_(region),
      shared_(region.space == ptx::Space::shared && !region.outlasts_barriers),
      longest_tape_(longest_tape(region)) {}

void History::welcome(const BlockOrder& block, uint64_t visitor) {
  if (shared_) {
    const bool is_new = visitor_ >> 32 != block.id();
    // A barrier does not end the copies in flight.
    if (!has_async_ || is_new) clear();
    if (is_new && !clashes.empty()) clashes.clear();
  } else {
    enter(block.launch());
  }
  visitor_ = visitor;
}

void History::enter(const Operation& operation) {
  visitor_ = 0;
  const BlockId newest = *std::max_element(newest_.begin(), newest_.end());
  if (newest != 0 && newest < timeline_.first_live_block()) clear();
  copies.forget_dead(timeline_);
  has_unordered_copies_ = !copies.all_precede(operation);
  live_ = 0;
  for (int use = 0; use < kUses; ++use) live_ |= newest_[use] >= operation.horizon ? Uses{1} << use : 0;
  proof_ = live_ == 0 && region_.space != ptx::Space::shared ? Proof::unneeded : Proof::failed;
  proof_start_ = tape_.end();
}

template <class Entry>
bool History::claim(const Entry& entry, Epoch warp_floor) {
  if constexpr (!std::is_same_v<Entry, Access>) {
    if (shared_) return claims_.extend(entry, warp_floor);
  }
  if constexpr (!std::is_same_v<Entry, Scattered>) {
    if (!shared_) return owners_.extend(entry);
  }
  return false;
}

template <class Entry>
bool History::prove(const Entry& entry, const BlockOrder& block) {
  bool holds = !shared_ || !has_async_;
  if (holds && proof_ == Proof::unneeded) {
    shared_ ? claims_.restart(block.floor(), region_.size) : owners_.restart(block.launch());
    holds = tape_.play(proof_start_, [&](const auto& earlier) { return claim(earlier, 0); });
  }
  holds = holds && claim(entry, block.warp_floor(stamp_of(entry).warp()));
  proof_ = holds ? Proof::holds : Proof::failed;
  return holds;
}
template bool History::prove(const Regular&, const BlockOrder&);

bool History::try_to_log(const Access& run, const BlockOrder& block) {
  if (!admits(run, run.use, block)) return false;
  note_logged(run, run.lanes);
  tape_.add(run);
  return true;
}

bool History::try_to_log(const Access& access, const uint64_t* addresses, LaneMask changing, const BlockOrder& block) {
  if (tape_.bytes() > longest_tape_) flush();
  if (proof_ == Proof::failed && has_rivals(access.use)) return false;
  Scattered& entry = tape_.draft(access, changing);
  const uint64_t start = region_.address;
  for (int lane = 0; lane < kWarpSize; ++lane) entry.offsets[lane] = static_cast<uint32_t>(addresses[lane] - start);
  if (!admits(entry, access.use, block)) {
    tape_.drop_draft();
    return false;
  }
  note_logged(access, changing);
  tape_.keep_draft();
  return true;
}

void History::flush() {
  const Operation* launch = nullptr;
  const auto enter_shadow = [&](const Access& run) {
    if (launch == nullptr || !launch->owns(run.block)) launch = &timeline_.launch_of(run.block);
    shadow_.add(run, Circumstances::in(*launch, nullptr));
  };
  tape_.play({}, [&]<class Entry>(const Entry& entry) {
    if (stamp_of(entry).block < timeline_.first_live_block()) return true;
    if constexpr (std::is_same_v<Entry, Access>) {
      enter_shadow(entry);
    } else {
      for_each_part(entry.access, entry.changing,
                    [&](const Access& part) { for_each_run_in(entry, part, enter_shadow); });
    }
    return true;
  });
  tape_.clear();
  logged_ = 0;
  in_shadow_ = true;
  proof_ = Proof::failed;
}

void History::clear() {
  if (in_shadow_) shadow_.clear();
  tape_.clear();
  proof_ = Proof::unneeded;
  proof_start_ = {};
  newest_ = {};
  live_ = logged_ = 0;
  has_async_ = in_shadow_ = false;
}

}  // namespace simtcheck::sim::race
