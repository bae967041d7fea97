#include "sim/host/pools.h"

#include <algorithm>

#include "sim/host/allocations.h"
#include "sim/host/capture.h"
#include "sim/memory/address_map.h"

namespace simtcheck::sim::host {

using enum Pool::Attribute;

uint64_t Pool::allocate(const Caller& caller, uint64_t size, Stream& on) {
  constexpr uint64_t kChunk = 32 << 20;
  if (size == 0) return 0;
  if (on.capturing) {
    const AllocateWork work = allocate_for_graph(caller, context, size, granted);
    on.submit(caller, work);
    return work.address;
  }
  forbid_unsafe_call(caller);
  on.submit(caller, EmptyWork{});
  require(max_size_ == 0 || size <= max_size_ - at(used), Error::out_of_memory);
  const uint64_t address = host::allocate(caller, type_, {.context = &context, .size = size, .pool = handle()});
  process().system().require_lifetime(address);
  on.submit(caller, AllocateWork{address, size});
  at(used) += size;
  const auto raise = [&](Attribute mark, uint64_t to) { at(mark) = std::max(at(mark), to); };
  raise(most_used, at(used));
  raise(reserved, round_up(at(used), kChunk));
  raise(most_reserved, at(reserved));
  return address;
}

void Pool::trim_to(uint64_t bytes) { at(reserved) = std::min(at(reserved), std::max(bytes, at(used))); }

void Pool::set(Attribute attribute, uint64_t value) {
  const bool is_high_mark = attribute == most_reserved || attribute == most_used;
  require(attribute <= release_threshold || (is_high_mark && value == 0));
  at(attribute) = value;
}

Pool& default_pool(Device& device) {
  if (device.default_pool == Handle::none) device.default_pool = device.primary.create<Pool>().handle();
  return device.primary.process.handles.find<Pool>(device.default_pool);
}

Pool& current_pool(Device& device) {
  auto* chosen = device.primary.process.handles.find_or_null<Pool>(device.current_pool);
  return chosen ? *chosen : default_pool(device);
}

void destroy(const Pool& pool) {
  require(pool.handle() != pool.context.device.default_pool);
  destroy(static_cast<const Resource&>(pool));
}

}  // namespace simtcheck::sim::host
