#include "sim/check/last_writes.h"

#include <cstring>

namespace simtcheck::sim {

void LastWrites::on(const KernelQueued& event) {
  const auto polls = [](const auto& routine) { return std::ranges::any_of(routine->sites, &Site::polls); };
  if (stores_ || !machine_.options.checks || std::ranges::none_of(event.kernel.code->routines(), polls)) return;
  machine_.observers.subscribe(stores_.emplace(Stores{*this}));
}

void LastWrites::on(const OperationStarted& event) {
  StreamOperation& kept = operations_.at(event.operation.number % kOperations);
  kept = {.number = event.operation.number, .name = event.operation.name, .host = event.operation.host};
  kept.grid = event.operation.grid;
  kept.block = event.operation.block;
  if (event.operation.is_kernel && !stores_) unwatched_until_ = ++time_;
}

void LastWrites::on(const RangeAccess& access) {
  if (access.effect == RangeEffect::read || !machine_.options.checks) return;
  add(access.region,
      {.begin = access.offset, .end = access.offset + access.size, .operation = access.operation.number});
}

void LastWrites::on(const BulkAccess& access) {
  if (access.site->effect != Effect::read) forgotten_.at(slot_of(*access.region)) = ++time_;
}

void LastWrites::add(const StepAccess& access) {
  constexpr int kMostLanes = 4;
  const LaneMask lanes = access.threads.lanes;
  const uint32_t size = access.site->size;
  const auto write_by = [&](int lane, uint32_t count) {
    return Write{.begin = access.offset(lane),
                 .end = access.offset(lane) + uint64_t{size} * count,
                 .operation = access.threads.block->launch->number,
                 .site = access.site,
                 .block = access.threads.block->index,
                 .thread = access.threads.warp * kWarpSize + lane,
                 .lane_bytes = size};
  };
  if (access.site->effect == Effect::write && std::popcount(lanes) > kMostLanes) {
    if (access.contiguous) return add(access.storage, write_by(first_lane(lanes), std::popcount(lanes)));
    forgotten_.at(slot_of(access.storage)) = ++time_;
    return;
  }
  for (const int lane : EachLane{lanes}) {
    const size_t own = size_t{size} * lane;
    if (access.before == nullptr || std::memcmp(access.before + own, access.values + own, size) != 0)
      add(access.storage, write_by(lane, 1));
  }
}

void LastWrites::add(const Region& region, Write write) {
  write.region = region.address;
  write.time = ++time_;
  const auto replace = [&](Write& old) {
    if (old.time != 0 && (old.region != region.address || old.begin < write.begin || old.end > write.end)) {
      uint64_t& forgotten = forgotten_.at(slot_of(old.region));
      forgotten = std::max(forgotten, old.time);
    }
    old = write;
  };
  if (write.end - write.begin > sizeof(uint64_t)) return replace(wide_.at(slot_of(region)));
  words_.resize(kWords);
  for (uint64_t offset = write.begin; offset < write.end; offset += 4) replace(words_[slot_of(region, offset)]);
}

std::optional<Location> LastWrites::find(const Storage& storage, uint64_t offset, const Block& block) const {
  const Write* last = nullptr;
  for (const Write* write :
       {&wide_.at(slot_of(storage)), words_.empty() ? nullptr : &words_[slot_of(storage, offset)]}) {
    const bool holds =
        write != nullptr && write->region == storage.address && write->begin <= offset && offset < write->end;
    if (holds && (last == nullptr || write->time > last->time)) last = write;
  }
  if (last == nullptr || !stores_ || storage.host_visible()) return std::nullopt;
  const StreamOperation& operation = operations_.at(last->operation % kOperations);
  const bool is_another_blocks =
      storage.is_block_local() && (last->block != block.index || operation.number != block.launch->number);
  if (last->time <= std::max(unwatched_until_, forgotten_.at(slot_of(storage))) || is_another_blocks ||
      operation.number != last->operation)
    return std::nullopt;
  if (last->site == nullptr) return Location{.actor = std::string(operation.name), .host = operation.host};
  const auto thread = static_cast<uint32_t>(last->thread + (offset - last->begin) / last->lane_bytes);
  return Location{"", thread_name(operation, last->block, thread), last->site->source, std::string(operation.name),
                  operation.host};
}

}  // namespace simtcheck::sim
