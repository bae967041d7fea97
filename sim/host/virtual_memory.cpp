#include "sim/host/virtual_memory.h"

#include <bit>

#include "sim/host/caller.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::host {
namespace {

bool is_whole(uint64_t bytes) { return bytes % h100::kMappingGranularity == 0; }

}  // namespace

uint64_t VirtualMemory::reserve(uint64_t size, uint64_t alignment, uint64_t wanted) {
  require(size != 0 && is_whole(size) && is_whole(wanted) && std::popcount(alignment) <= 1);
  const bool is_granted = wanted >= next_ && wanted < kDeviceBegin;
  const uint64_t start =
      round_up(is_granted ? wanted : next_ + h100::kMappingGranularity, std::max(alignment, h100::kMappingGranularity));
  require(start >= next_ && start < kDeviceBegin && size <= kDeviceBegin - start, Error::out_of_memory);
  next_ = reserved_[start] = start + size;
  return start;
}

void VirtualMemory::free(uint64_t address, uint64_t size) {
  const auto found = reserved_.find(address);
  require(found != reserved_.end() && found->second - address == size);
  const auto& mappings = process_.system().mappings();
  require(mappings.lower_bound(address) == mappings.lower_bound(address + size));
  reserved_.erase(found);
}

uint64_t VirtualMemory::create(const Caller& caller, PhysicalMemory memory) {
  require(memory.size != 0 && is_whole(memory.size));
  require(memory.size <= h100::kMemoryBytes, Error::out_of_memory);
  const uint64_t address = memory.address =
      process_.system().allocate(memory.size, MemoryType::device, caller.call().site);
  require(address != 0, Error::out_of_memory);
  physical_[address] = std::move(memory);
  return address;
}

PhysicalMemory& VirtualMemory::find(uint64_t handle) {
  const auto found = physical_.find(handle);
  require(found != physical_.end() && found->second.handles > 0);
  return found->second;
}

void VirtualMemory::release(const Caller& caller, uint64_t handle) {
  --find(handle).handles;
  free_if_unused(caller, handle);
}

void VirtualMemory::free_if_unused(const Caller& caller, uint64_t handle) {
  if (physical_.at(handle).handles + physical_.at(handle).mappings != 0) return;
  physical_.erase(handle);
  System& system = process_.system();
  const System::Stream queue = system.create_stream();
  system.order_after(queue, system.clock());
  system.free(queue, handle, caller.call());
  system.destroy_stream(queue);
}

void VirtualMemory::map(uint64_t address, uint64_t size, uint64_t offset, uint64_t handle) {
  PhysicalMemory& memory = find(handle);
  require(size != 0 && size <= memory.size && offset == 0 && is_whole(address) && is_whole(size));
  uint64_t reach = address;
  auto range = reserved_.upper_bound(address);
  require(range != reserved_.begin());
  for (--range; range != reserved_.end() && range->first <= reach; ++range) reach = std::max(reach, range->second);
  auto& mappings = process_.system().mappings();
  require(size <= reach - address && !process_.system().find_mapping(address) &&
          mappings.lower_bound(address) == mappings.lower_bound(address + size));
  mappings[address] = {address, size, memory.address};
  ++memory.mappings;
}

PhysicalMemory* VirtualMemory::behind(uint64_t address) {
  const Mapping* mapping = process_.system().find_mapping(address);
  return mapping ? &physical_.at(mapping->target) : nullptr;
}

std::vector<Mapping*> VirtualMemory::covering(uint64_t address, uint64_t size) {
  auto& mappings = process_.system().mappings();
  std::vector<Mapping*> parts;
  require(size != 0);
  for (uint64_t done = 0; done < size; done += parts.back()->size) {
    const auto found = mappings.find(address + done);
    require(found != mappings.end() && found->second.size <= size - done);
    parts.push_back(&found->second);
  }
  return parts;
}

void VirtualMemory::unmap(const Caller& caller, uint64_t address, uint64_t size) {
  process_.drain();
  for (const Mapping* part : covering(address, size)) {
    const Mapping gone = *part;
    process_.system().mappings().erase(gone.address);
    --physical_.at(gone.target).mappings;
    free_if_unused(caller, gone.target);
  }
}

void VirtualMemory::set_access(uint64_t address, uint64_t size, uint32_t devices, bool reads, bool writes) {
  const auto loses = [&](const Mapping* part) {
    return (((reads ? 0 : part->readers) | (writes ? 0 : part->writers)) & devices) != 0;
  };
  if (std::ranges::any_of(covering(address, size), loses)) process_.drain();
  for (Mapping* part : covering(address, size)) {
    part->readers = reads ? part->readers | devices : part->readers & ~devices;
    part->writers = writes ? part->writers | devices : part->writers & ~devices;
  }
}

void VirtualMemory::forget() {
  reserved_.clear();
  physical_.clear();
  next_ = kReservationsBegin;
}

}  // namespace simtcheck::sim::host
