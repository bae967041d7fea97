#include "sim/host/tensor_memory.h"

#include <algorithm>
#include <utility>

#include "sim/host/allocations.h"
#include "sim/host/streams.h"

namespace simtcheck::sim::host {
namespace {

constexpr uint64_t kLargestSmallBlock = 1 << 20;
constexpr std::string_view kRelease = "the tensor's release";

uint64_t counted(uint64_t size) { return round_up(size, 512); }

}  // namespace

uint64_t TensorMemory::allocate(const Caller& caller, uint64_t size, Handle stream) {
  if (size == 0) return 0;
  const Stream& on = stream_of(caller, stream);
  const uint64_t address = host::allocate(caller, MemoryType::device, {&on.context, size});
  Usage& usage = usage_[on.context.device.ordinal];
  usage.peak = std::max(usage.peak, usage.bytes += counted(size));
  // A graph's launches go on using what was allocated while it was captured, so that belongs to no pool.
  const PoolKey key{on.capturing ? Handle::none : on.handle(), size > kLargestSmallBlock};
  blocks_[address] = {key, size, on.context.device.ordinal};
  if (on.capturing) return address;

  Pool& pool = pools_[key];
  free_released(on.handle(), pool);
  StreamClock before;
  before[on.queue] = pool.operations_before_release;
  if (!process_.system().host_is_after(before)) process_.system().require_wait(address, on.queue, before[on.queue]);
  return address;
}

void TensorMemory::record_stream(const Caller& caller, uint64_t address, Handle stream) {
  const auto block = blocks_.find(address);
  const Handle user = stream_of(caller, stream).handle();
  if (block != blocks_.end() && block->second.pool.first != user) block->second.recorded.insert(user);
}

void TensorMemory::release(const Caller& caller, uint64_t address) {
  const auto entry = blocks_.extract(address);
  if (!entry) return;
  const Block& block = entry.mapped();
  usage_[block.device].bytes -= counted(block.size);
  if (block.pool.first == Handle::none) return;
  Pool& pool = pools_[block.pool];
  Released& released = pool.released.emplace_back(Released{address, caller.call().site});
  for (const Handle handle : block.recorded)
    if (const auto* user = process_.handles.find_or_null<Stream>(handle)) join(released.recorded_work, user->clock());
  if (const auto* own = process_.handles.find_or_null<Stream>(block.pool.first); own && block.recorded.empty())
    pool.operations_before_release = at(own->clock(), own->queue);
}

void TensorMemory::free_released(Handle stream, Pool& pool) {
  for (const Released& block : std::exchange(pool.released, {})) {
    const auto note = process_.allocations.extract(block.address);
    if (!note) continue;  // Its context has ended.
    Stream* const own = process_.handles.find_or_null<Stream>(stream);
    Stream* on = own;
    if (!own || own->capturing || !block.recorded_work.empty()) {
      on = process_.handles.find_or_null<Stream>(late_frees_);
      if (!on) on = &note.mapped().context->create<Stream>(Blocking::no);
      late_frees_ = on->handle();
      on->order_after(block.recorded_work);
      if (own) on->order_after(own->clock());
    }
    on->submit_free(block.address, {kRelease, block.site});
  }
}

void TensorMemory::empty_cache() {
  if (std::ranges::all_of(pools_, [](const auto& entry) { return entry.second.released.empty(); })) return;
  process_.drain();
  for (auto& [key, pool] : std::exchange(pools_, {})) free_released(key.first, pool);
  process_.drain();
}

void TensorMemory::advise(Finding& finding) {
  const auto is_release = [](const Location& party) { return party.action == kRelease || party.actor == kRelease; };
  if (std::ranges::none_of(finding.locations, is_release)) return;
  finding.advice =
      "The allocator may hand this memory to the next tensor that is made on the same stream. Keep the tensor alive "
      "until its last use is queued. If that is on another stream, also call tensor.record_stream() with that stream, "
      "or make the tensor's own stream wait for it first.";
}

}  // namespace simtcheck::sim::host
