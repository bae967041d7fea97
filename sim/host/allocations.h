// Device, pinned, registered and managed memory.
#pragma once

#include <initializer_list>
#include <optional>

#include "sim/host/caller.h"
#include "sim/host/work.h"

namespace simtcheck::sim::host {

// These two give 0 for no bytes. The first is the program's own wish, which a capture may forbid.
uint64_t allocate_now(const Caller& caller, uint64_t size, MemoryType type, unsigned host_flags = 0);
uint64_t allocate(const Caller& caller, MemoryType type, AllocationNote note);

struct PaddedRows {
  uint64_t pitch = 0;
  uint64_t size = 0;
};
PaddedRows pad_rows(const Extent& extent);

// Frees now, after waiting for the whole device unless the memory is a pool's. `address` is 0, or the start of an
// allocation of one of these types.
void free_now(const Caller& caller, uint64_t address, std::initializer_list<MemoryType> types);
void free_in_order(const Caller& caller, uint64_t address, Handle stream);

AllocateWork allocate_for_graph(const Caller& caller, Context& owner, uint64_t size, uint32_t granted);
FreeWork free_for_graph(Process& process, uint64_t address);
// These keep count of the graphs' memory.
void set_live(Process& process, uint64_t address, bool is_live);
void trim_graph_memory(Device& device);

void register_host_memory(const Caller& caller, void* memory, uint64_t size, unsigned flags);
void unregister_host_memory(const Caller& caller, void* memory);

// These fail unless the address is in memory that both the host and the device can reach.
AllocationInfo host_allocation(Process& process, uint64_t address);
unsigned host_flags(Process& process, uint64_t address);
// Managed memory never moves here, so a hint about it is only checked and remembered.
void check_hint(Process& process, uint64_t address, uint64_t size);

// Null for a variable, or for the program's own mapping.
const AllocationNote* note_at(Process& process, uint64_t address);

const Device& device_of(const Caller& caller, const AllocationInfo& allocation);
// Tells the simulator which devices may reach each allocation, after a change of peers or of a pool's access.
void update_viewers(Process& process);
// Its address, which from now on only its own device and that one's peers may use.
uint64_t lend_variable(Context& context, const AllocationInfo& variable);
uint64_t free_bytes(const Device& device);

// A block that the program's own allocator hands out or takes back, in a stream's order or at once.
void mark_block(const Caller& caller, uint64_t address, uint64_t size, bool allocated, std::optional<Handle> stream);

}  // namespace simtcheck::sim::host
