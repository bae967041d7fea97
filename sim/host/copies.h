// Copies and memsets. Which of these make the host wait is as recorded in tests/runtime/behaviours.expected: an order
// that a GPU does not keep would hide races between streams, and one left out would raise false alarms.
#pragma once

#include <vector>

#include "sim/host/caller.h"
#include "sim/host/work.h"

namespace simtcheck::sim::host {

// Which form of a call the program chose. Either may wait, or not.
enum class Mode : uint8_t { sync, async };

// Every copy is held as a box of bytes.
CopyWork copy_work(Process& process, const Box& box);
CopyWork copy_work(Process& process, uint64_t to, uint64_t from, uint64_t size, Direction direction);
std::vector<Transfer> transfers(const CopyWork& copy);
// The copy will be of what a pinned or managed source holds now.
void take_host_source(CopyWork& copy);
void copy(const Caller& caller, CopyWork work, Mode mode, Handle stream);

FillWork fill_work(Process& process, const FillArea& area);
void fill(const Caller& caller, const FillArea& area, Mode mode, Handle stream);
// Sets each byte of a box at the base of `to`.
void fill(const Caller& caller, const Place& to, uint8_t value, const Extent& extent, Mode mode, Handle stream);

// The address of `size` bytes at `offset`, which must lie within the variable.
uint64_t part_of(const AllocationInfo& variable, uint64_t offset, uint64_t size);

}  // namespace simtcheck::sim::host
