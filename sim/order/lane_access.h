// One lane's part in an access, for the memory model.
#pragma once

#include "sim/memory/region.h"
#include "sim/order/block_order.h"
#include "sim/order/locations.h"

namespace simtcheck::sim::order {

inline Span bytes_of(const WarpAccess& access, int lane) {
  return span_of(access.address[lane] - access.region->address, access.site->size);
}

// A cluster's shared memory counts too.
inline bool is_global(const WarpAccess& access) { return !access.region->is_block_local(); }

// Unique over both spaces.
inline uint64_t address_of(const Region& region, uint64_t address) {
  return (address - (uint64_t{region.rank} << 32)) * 2 + (region.is_block_local() ? 0 : 1);
}

inline uint64_t address_of(const WarpAccess& access, int lane) {
  return address_of(*access.region, access.address[lane]);
}

inline std::byte* of_lane(std::byte* values, const WarpAccess& access, int lane) {
  return values + static_cast<size_t>(lane) * access.site->size;
}

inline Stamp stamp_of(const BlockOrder& block, Epoch epoch, uint32_t warp, LaneMask lanes) {
  return {block.id(), epoch, lanes, static_cast<Agent>(warp)};
}

}  // namespace simtcheck::sim::order
