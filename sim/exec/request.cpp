#include "sim/exec/request.h"

#include "sim/exec/calls.h"

namespace simtcheck::sim {
namespace {

bool in_pool_block(const Storage& storage, uint64_t generic, uint64_t size, uint32_t operation) {
  if (!storage.pool || !storage.pool->restricts(operation)) return true;
  const uint64_t offset = generic - storage.address;
  const PoolBlock* block = storage.pool->at(offset, operation);
  return block != nullptr && operation < block->until_operation && offset + size <= block->offset + block->size;
}

}  // namespace

uint32_t StaleLoads::choose_age(int /*lane*/, uint32_t allowed) {
  Warp& warp = *context_.warp;
  if (warp.probe.armed && warp.probe.reads_fresh) return 0;
  if (std::exchange(context_.stale_chosen_at, context_.cycles()) != context_.cycles()) {
    context_.stale_age = context_.machine->scheduler.stale_age(warp, warp.steps + context_.visible_done(), allowed);
  }
  warp.probe.read_stale |= context_.stale_age != 0;
  return std::min(context_.stale_age, allowed - 1);
}

bool MemoryRequest::is_local(int lane) const {
  return address[lane] - kLocalWindow < kWindowSize && (space == ptx::Space::local || space == ptx::Space::generic);
}

Storage& MemoryRequest::resolve(int lane, uint64_t size, uint64_t alignment) {
  if (is_local(lane)) return resolve_local(lane, size, alignment);
  const uint64_t generic = address[lane];
  Storage* storage = find(generic);
  if (storage == nullptr || !storage->holds(generic, size) || generic % alignment != 0 ||
      !in_pool_block(*storage, generic, size, context.block->launch->number)) {
    fail(lane, size, alignment, storage);
  }
  storage->touch(generic - storage->address, size);
  return *storage;
}

inline Storage& MemoryRequest::resolve_local(int lane, uint64_t size, uint64_t alignment) {
  Warp& warp = *context.warp;
  const uint64_t offset = address[lane] - kLocalWindow - kStackBegin;
  const uint64_t top = warp.stack ? warp.stack_top[lane] : 0;
  if (size > top || offset > top - size || (offset & (alignment - 1)) != 0) {
    fail_in_stack(lane, size, alignment, top);
  }
  address[lane] = kLocalWindow + stack_offset(warp, lane, offset);
  return *warp.stack;
}

void MemoryRequest::fail_in_stack(int lane, uint64_t size, uint64_t alignment, uint64_t top) {
  Storage stack;
  stack.address = kLocalWindow + kStackBegin;
  stack.size = top;
  stack.variable = "the thread's stack";
  fail(lane, size, alignment, &stack);
}

Portion MemoryRequest::next_scattered(LaneMask lanes) {
  const uint64_t size = site.size;
  const int first = first_lane(lanes);
  const bool local = is_local(first);
  Portion portion{&resolve(first, size, size), lane_bit(first), false};
  Storage& storage = *portion.storage;
  const LaneMask rest = lanes & (lanes - 1);
  if (local) {
    for (const int lane : EachLane{rest}) {
      if (!is_local(lane)) continue;
      resolve_local(lane, size, size);
      portion.lanes |= lane_bit(lane);
    }
  } else if (!storage.is_plain()) {
    for (const int lane : EachLane{rest}) {
      if (!storage.holds(address[lane], size)) continue;
      resolve(lane, size, size);
      portion.lanes |= lane_bit(lane);
    }
  } else {
    const uint64_t last = storage.size - size;
    for (const int lane : EachLane{rest}) {
      portion.lanes |=
          static_cast<LaneMask>(address[lane] - storage.address <= last && (address[lane] & (size - 1)) == 0) << lane;
    }
  }
  portion.contiguous = !local && is_contiguous(portion.lanes);
  return portion;
}

void MemoryRequest::fail(int lane, uint64_t size, uint64_t alignment, const Storage* storage) {
  const uint64_t generic = address[lane];
  const char* action = site.effect == Effect::read ? "read" : site.effect == Effect::write ? "write" : "atomic update";
  const ptx::Space reached = space == ptx::Space::generic ? space_of(generic) : space;
  context.machine->fail({locate(*context.warp, lane, step, action), generic, size, alignment, reached, storage,
                         context.block->launch->number});
}

std::byte read_byte(Context& context, const Step& step, int lane, uint64_t generic) {
  MemoryRequest request(context, step, *step.info->site, ptx::Space::generic);
  request.address[lane] = generic;
  const Storage& storage = request.resolve(lane, 1, 1);
  const uint64_t offset = request.address[lane] - storage.address;
  context.machine->observers.emit(Consumed{context, step, lane, storage, offset, 1, "is printed"});
  return storage.data[offset];
}

}  // namespace simtcheck::sim
