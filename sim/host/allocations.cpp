#include "sim/host/allocations.h"

#include <algorithm>
#include <utility>

#include "sim/host/capture.h"
#include "sim/host/h100.h"
#include "sim/host/pools.h"
#include "sim/memory/address_map.h"

namespace simtcheck::sim::host {
namespace {

// `address` must be the start of an allocation of one of these types.
const AllocationNote& note_of(Process& process, uint64_t address, std::initializer_list<MemoryType> types) {
  const auto note = process.allocations.find(address);
  const auto allocation = process.system().find_allocation(address);
  require(note != process.allocations.end() && allocation && std::ranges::count(types, allocation->type) != 0);
  return note->second;
}

bool is_peer(const Context& context, const AllocationNote& note) {
  return note.type != MemoryType::device || context.peers.contains(note.context);
}

void set_viewers(Process& process, uint64_t address, const AllocationNote& note) {
  if (note.type != MemoryType::device || process.device_count() == 1) return;
  uint32_t viewers = note.context->device.bit() | note.granted;
  if (const auto* pool = process.handles.find_or_null<Pool>(note.pool)) viewers |= pool->granted;
  for (const Context* other : process.active_contexts())
    if (note.pool == Handle::none && !note.belongs_to_graph && is_peer(*other, note)) viewers |= other->device.bit();
  process.system().set_viewers(address, viewers);
}

// A free waits for every context that has the memory mapped.
void drain_users(Process& process, const AllocationNote& note) {
  StreamClock all = note.context->clock();
  for (const Context* other : process.active_contexts())
    if (is_peer(*other, note)) join(all, other->clock());
  process.waiting.wait_for(all);
}

void queue_free(const Caller& caller, uint64_t address, Stream& on) {
  Process& process = caller.process;
  const auto found = process.allocations.find(address);
  require(found != process.allocations.end());
  const AllocationNote note = found->second;
  if (on.capturing) {
    require(note.belongs_to_graph);
    return on.submit(caller, FreeWork{address});
  }
  if (note.belongs_to_graph) return on.submit(caller, FreeWork{address});  // The graph's next launch brings it back.
  on.submit_free(address, caller.call());
  process.allocations.erase(found);
  if (auto* pool = process.handles.find_or_null<Pool>(note.pool)) pool->take_back(note.size);
}

}  // namespace

uint64_t allocate(const Caller& caller, MemoryType type, AllocationNote note) {
  if (note.size == 0) return 0;
  require(note.size <= h100::kMemoryBytes, Error::out_of_memory);
  Process& process = caller.process;
  note.type = type;
  note.site = caller.call().site;
  const uint64_t address = process.system().allocate(note.size, type, note.site);
  require(address != 0, Error::out_of_memory);
  process.allocations[address] = note;
  set_viewers(process, address, note);
  process.has_mapped_memory |= type != MemoryType::device;
  if (type != MemoryType::device) process.traps.memory_changed();
  return address;
}

uint64_t allocate_now(const Caller& caller, uint64_t size, MemoryType type, unsigned host_flags) {
  forbid_unsafe_call(caller);
  return allocate(caller, type, {&caller.context(), size, host_flags});
}

PaddedRows pad_rows(const Extent& extent) {
  uint64_t rows = 0;
  uint64_t size = 0;
  require(extent.width <= INT32_MAX && !__builtin_mul_overflow(extent.height, extent.depth, &rows));
  const uint64_t pitch = round_up(extent.width, h100::kPitchAlignment);
  require(!__builtin_mul_overflow(pitch, rows, &size));
  return {size == 0 ? 0 : pitch, size};
}

void free_now(const Caller& caller, uint64_t address, std::initializer_list<MemoryType> types) {
  forbid_unsafe_call(caller);
  if (address == 0) return;
  const AllocationNote& note = note_of(caller.process, address, types);
  Context& context = *note.context;
  if (note.pool == Handle::none && !note.belongs_to_graph) drain_users(caller.process, note);
  if (context.free_stream == Handle::none) context.free_stream = context.create<Stream>(Blocking::no).handle();
  Stream& own = stream_of(caller, context.free_stream);
  queue_free(caller, address, own);
  own.drain();
}

void free_in_order(const Caller& caller, uint64_t address, Handle stream) {
  if (address == 0) return;
  const bool is_pools = note_of(caller.process, address, {MemoryType::device, MemoryType::pinned}).pool != Handle::none;
  if (!is_pools) note_of(caller.process, address, {MemoryType::device});
  queue_free(caller, address, stream_of(caller, stream));
}

AllocateWork allocate_for_graph(const Caller& caller, Context& owner, uint64_t size, uint32_t granted) {
  require(size > 0);
  const uint64_t address = allocate(caller, MemoryType::device,
                                    {.context = &owner, .size = size, .belongs_to_graph = true, .granted = granted});
  caller.process.system().require_lifetime(address);
  return {address, size};
}

void set_live(Process& process, uint64_t address, bool is_live) {
  const auto found = process.allocations.find(address);
  if (found == process.allocations.end() || !found->second.belongs_to_graph) return;
  AllocationNote& note = found->second;
  note.is_live = is_live;
  if (!is_live || std::exchange(note.is_backed, true)) return;
  Device& device = note.context->device;
  device.graph_bytes += note.size;
  for (uint64_t& most : device.most_graph_bytes) most = std::max(most, device.graph_bytes);
}

void trim_graph_memory(Device& device) {
  for (auto& [address, note] : device.primary.process.allocations)
    if (&note.context->device == &device && !note.is_live && std::exchange(note.is_backed, false))
      device.graph_bytes -= note.size;
}

FreeWork free_for_graph(Process& process, uint64_t address) {
  require(note_of(process, address, {MemoryType::device}).belongs_to_graph);
  return {address};
}

void register_host_memory(const Caller& caller, void* memory, uint64_t size, unsigned flags) {
  Process& process = caller.process;
  const uint64_t address = address_of(memory);
  require(memory && size > 0 && size <= h100::kMemoryBytes);
  forbid_unsafe_call(caller);
  if (const auto inside = process.system().find_allocation(address))
    throw Failure{inside->type == MemoryType::registered ? Error::already_registered : Error::invalid_value};
  const auto next = process.allocations.upper_bound(address);
  require(next == process.allocations.end() || next->first - address >= size, Error::already_registered);
  constexpr unsigned kReadOnly = 8;  // In both APIs.
  process.system().adopt(memory, size, (flags & kReadOnly) != 0, caller.call().site);
  process.allocations[address] = {.context = &caller.context(),
                                  .size = size,
                                  .host_flags = flags,
                                  .type = MemoryType::registered,
                                  .registered = std::make_shared<HostPointer>(address, size)};
  process.traps.memory_changed();
  process.has_mapped_memory = true;
}

void unregister_host_memory(const Caller& caller, void* memory) {
  require(memory != nullptr);
  require(caller.process.system().find_allocation(address_of(memory)).has_value(), Error::not_registered);
  free_now(caller, address_of(memory), {MemoryType::registered});
}

AllocationInfo host_allocation(Process& process, uint64_t address) {
  const auto allocation = process.system().find_allocation(address);
  require(allocation && allocation->type != MemoryType::device);
  return *allocation;
}

unsigned host_flags(Process& process, uint64_t address) {
  const uint64_t start = host_allocation(process, address).address;
  return note_of(process, start, {MemoryType::pinned, MemoryType::registered}).host_flags;
}

void check_hint(Process& process, uint64_t address, uint64_t size) {
  const AllocationInfo allocation = host_allocation(process, address);
  require(allocation.type == MemoryType::managed && size <= allocation.address + allocation.size - address);
}

const AllocationNote* note_at(Process& process, uint64_t address) {
  const auto allocation = process.system().find_allocation(address);
  const auto note = allocation ? process.allocations.find(allocation->address) : process.allocations.end();
  return note != process.allocations.end() ? &note->second : nullptr;
}

const Device& device_of(const Caller& caller, const AllocationInfo& allocation) {
  if (const AllocationNote* note = note_at(caller.process, allocation.address)) return note->context->device;
  if (const auto lent = caller.process.lent_variables.find(allocation.address);
      lent != caller.process.lent_variables.end())
    return lent->second->device;
  const PhysicalMemory* mapped = caller.process.virtual_memory.behind(allocation.address);
  return mapped ? caller.process.device(mapped->device) : caller.context().device;
}

void update_viewers(Process& process) {
  for (const auto& [address, note] : process.allocations) set_viewers(process, address, note);
  for (const auto& [address, owner] : process.lent_variables) set_viewers(process, address, {owner});
}

uint64_t lend_variable(Context& context, const AllocationInfo& variable) {
  if (variable.type != MemoryType::device) return variable.address;
  context.process.lent_variables[variable.address] = &context;
  set_viewers(context.process, variable.address, {&context});
  return variable.address;
}

uint64_t free_bytes(const Device& device) {
  return h100::kMemoryBytes - std::min(device.primary.process.system().allocated_bytes(), h100::kMemoryBytes);
}

void mark_block(const Caller& caller, uint64_t address, uint64_t size, bool allocated, std::optional<Handle> stream) {
  const auto mark = [=, &system = caller.process.system(), site = caller.call().site] {
    allocated ? system.mark_allocated(address, size, site) : system.mark_freed(address, site);
  };
  stream ? stream_of(caller, *stream).submit(caller, HostWork{mark}) : mark();
}

}  // namespace simtcheck::sim::host
