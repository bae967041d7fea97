#include "sim/check/race/history.h"

#include <algorithm>

namespace simtcheck::sim::race {
namespace {

constexpr size_t kRunsInChunk = 2048;
constexpr size_t kMostScattered = 2048;
constexpr uint64_t kLogBytesForEachByte = 4;

}  // namespace

History::History(const Timeline& timeline, const Region& region)
    : timeline_(timeline), region_(region), shared_(region.space == ptx::Space::shared && !region.outlasts_barriers) {}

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
}

void History::log(const Access& run) {
  if (run_log_.empty() || run_log_.back().size() == kRunsInChunk) [[unlikely]] {
    if (run_log_.size() * kRunsInChunk * sizeof(Access) > kLogBytesForEachByte * region_.size) flush();
    run_log_.emplace_back().reserve(run_log_.size() > 1 ? kRunsInChunk : 0);
  }
  note(run);
  logged_ |= bit(run.use);
  run_log_.back().push_back(run);
}

bool History::try_to_log(const Access& access, const uint64_t* addresses, LaneMask changing, const BlockOrder& block) {
  if (scattered_log_.size() == kMostScattered) flush();
  const bool needs_proof = has_rivals(access.use);
  if (needs_proof && (in_shadow_ || has_async_ || access.is_copy())) return false;
  Scattered& entry = scattered_log_.emplace_back(access, changing);
  const uint64_t start = region_.address;
  for (int lane = 0; lane < kWarpSize; ++lane) entry.offsets[lane] = static_cast<uint32_t>(addresses[lane] - start);
  if (needs_proof && !prove(block)) {
    scattered_log_.pop_back();
    flush();
    return false;
  }
  note(access);
  logged_ |= bit(access.use);
  if (access.use == Use::write && changing != access.lanes) {
    live_ |= bit(Use::quiet_write);
    logged_ |= bit(Use::quiet_write);
  }
  return true;
}

bool History::prove(const BlockOrder& block) {
  if (claimed_ == 0) claims_.restart(block.floor());
  for (; claimed_ < scattered_log_.size(); ++claimed_) {
    const Scattered& entry = scattered_log_[claimed_];
    const bool is_latest = claimed_ + 1 == scattered_log_.size();
    if (!claims_.extend(entry, is_latest ? block.warp_floor(entry.access.warp()) : 0, region_.size)) return false;
  }
  return true;
}

void History::flush() {
  const Operation* launch = nullptr;
  const auto enter_shadow = [&](const Access& run) {
    if (run.block < timeline_.first_live_block()) return;
    if (launch == nullptr || !launch->owns(run.block)) launch = &timeline_.launch_of(run.block);
    shadow_.add(run, Circumstances::in(*launch, nullptr));
  };
  for (const Scattered& entry : scattered_log_) {
    const auto offset = [&](int lane) -> int64_t { return entry.offsets[lane]; };
    for_each_part(entry.access, entry.changing, [&](const Access& part) { for_each_run(part, offset, enter_shadow); });
  }
  for (std::vector<Access>& chunk : run_log_) {
    for (const Access& run : std::exchange(chunk, {})) enter_shadow(run);
  }
  scattered_log_.clear();
  run_log_.clear();
  logged_ = 0;
  in_shadow_ = true;
}

void History::clear() {
  if (in_shadow_) shadow_.clear();
  claimed_ = 0;
  scattered_log_.clear();
  run_log_.clear();
  newest_ = {};
  live_ = logged_ = 0;
  has_async_ = in_shadow_ = false;
}

}  // namespace simtcheck::sim::race
