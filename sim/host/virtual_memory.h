// Addresses that the program reserves, and the memory that it maps there.
#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "sim/host/handles.h"
#include "sim/memory/address_map.h"
#include "sim/memory/global_memory.h"

namespace simtcheck::sim::host {

class Caller;
class Process;

struct PhysicalMemory {
  uint64_t size = 0;
  int device = 0;
  std::vector<std::byte> as_given;  // The request, for the program to read back.
  uint64_t address = 0;             // In the simulator. The program has it only as a handle.
  int handles = 1;
  int mappings = 0;
};

class VirtualMemory {
 public:
  explicit VirtualMemory(Process& process) : process_(process) {}

  // `wanted` is granted if nothing has ever been reserved there or beyond.
  uint64_t reserve(uint64_t size, uint64_t alignment, uint64_t wanted);
  void free(uint64_t address, uint64_t size);

  uint64_t create(const Caller& caller, PhysicalMemory memory);
  PhysicalMemory& find(uint64_t handle);
  void release(const Caller& caller, uint64_t handle);

  void map(uint64_t address, uint64_t size, uint64_t offset, uint64_t handle);
  void unmap(const Caller& caller, uint64_t address, uint64_t size);
  void set_access(uint64_t address, uint64_t size, uint32_t devices, bool reads, bool writes);
  // Null if nothing is mapped there.
  PhysicalMemory* behind(uint64_t address);

  // The simulator has lost its memory.
  void forget();

 private:
  // Fails unless the range is made of whole mappings.
  std::vector<Mapping*> covering(uint64_t address, uint64_t size);
  void free_if_unused(const Caller& caller, uint64_t handle);

  Process& process_;
  std::map<uint64_t, uint64_t> reserved_;  // The end of each.
  std::map<uint64_t, PhysicalMemory> physical_;
  uint64_t next_ = kReservationsBegin;
};

}  // namespace simtcheck::sim::host
