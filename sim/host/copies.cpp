#include "sim/host/copies.h"

#include <cstring>

#include "sim/host/allocations.h"
#include "sim/host/streams.h"

namespace simtcheck::sim::host {
namespace {

// A larger cudaMemcpy from pageable memory returns once it is staged, and other streams can overtake it.
constexpr uint64_t kLargestPromptUpload = 64 << 10;

// `count * step + base`, which must not wrap.
uint64_t scaled(uint64_t count, uint64_t step, uint64_t base) {
  uint64_t result = 0;
  require(!__builtin_mul_overflow(count, step, &result) && !__builtin_add_overflow(result, base, &result));
  return result;
}

uint64_t row_address(const Place& place, uint64_t slice, uint64_t row) {
  const auto [x, y, z] = place.corner;
  const uint64_t rows = scaled(scaled(1, z, slice), place.rows_in_slice, scaled(1, y, row));
  return scaled(rows, place.pitch, scaled(1, x, place.base));
}

// Where the bytes from `first` up to `end` are. They must lie in one allocation, or in none.
Side side_of(Process& process, uint64_t first, uint64_t end) {
  const auto allocation = process.system().find_allocation(first);
  if (!allocation) return Side::pageable;
  require(end - allocation->address <= allocation->size);
  if (allocation->type == MemoryType::device) return Side::device;
  return allocation->type == MemoryType::managed ? Side::managed : Side::pinned;
}

Side side_of(Process& process, const Place& place, const Extent& extent) {
  require(place.base != 0);
  if (extent.height > 1 || extent.depth > 1) require(extent.width <= place.pitch, Error::invalid_pitch);
  require(extent.width <= place.pitch || place.pitch == 0);
  if (extent.depth > 1) require(scaled(1, place.corner[1], extent.height) <= place.rows_in_slice);
  const uint64_t last_row = row_address(place, extent.depth - 1, extent.height - 1);
  return side_of(process, row_address(place, 0, 0), scaled(1, last_row, extent.width));
}

bool is_host(Side side) { return side == Side::pageable || side == Side::pinned; }

bool host_waits(const CopyWork& copy, Mode mode) {
  if (mode == Mode::sync) return copy.to != Side::device || copy.from != Side::device;
  return copy.to == Side::pageable || (is_host(copy.to) && is_host(copy.from));
}

// On the legacy stream, a copy that reaches another device keeps in step with that device's legacy stream too.
std::vector<Stream*> foreign_streams(const Stream& on, const CopyWork& copy) {
  std::vector<Stream*> streams;
  if (!on.is_legacy() || copy.to != Side::device || copy.from != Side::device) return streams;
  for (const uint64_t base : {copy.box.to.base, copy.box.from.base}) {
    const AllocationNote* note = note_at(on.process(), base);
    if (note && note->context != &on.context) streams.push_back(&legacy_stream(*note->context));
  }
  return streams;
}

// Takes the bytes of a host source now, so that the program may change them before the copy runs.
void stage(CopyWork& copy) {
  Place& from = copy.box.from;
  const auto [width, height, depth] = copy.box.extent;
  const std::shared_ptr<std::byte[]> packed(new std::byte[width * height * depth]);
  for (size_t row = 0; row < height * depth; ++row)
    std::memcpy(packed.get() + row * width, pointer_to(row_address(from, row / height, row % height)), width);
  from = {address_of(packed.get()), width, width, height};
  copy.staging = packed;
}

}  // namespace

CopyWork copy_work(Process& process, const Box& box) {
  using enum Direction;
  CopyWork copy{box};
  if (box.extent.empty()) return copy;
  copy.to = side_of(process, box.to, box.extent);
  copy.from = side_of(process, box.from, box.extent);
  // What the program calls the device must be memory that the device can reach.
  if (box.direction == host_to_device || box.direction == device_to_device) require(copy.to != Side::pageable);
  if (box.direction == device_to_host || box.direction == device_to_device) require(copy.from != Side::pageable);
  return copy;
}

CopyWork copy_work(Process& process, uint64_t to, uint64_t from, uint64_t size, Direction direction) {
  return copy_work(process, {{to, size, size, 1}, {from, size, size, 1}, {size}, direction});
}

std::vector<Transfer> transfers(const CopyWork& copy) {
  const Box& box = copy.box;
  std::vector<Transfer> slices(box.extent.empty() ? 0 : box.extent.depth);
  for (size_t z = 0; z < slices.size(); ++z) {
    slices[z] = {.to = row_address(box.to, z, 0),
                 .from = row_address(box.from, z, 0),
                 .width = box.extent.width,
                 .rows = box.extent.height,
                 .to_pitch = box.to.pitch,
                 .from_pitch = box.from.pitch,
                 .staging = copy.staging};
  }
  return slices;
}

void take_host_source(CopyWork& copy) {
  if (copy.box.extent.empty() || (copy.from != Side::pinned && copy.from != Side::managed)) return;
  stage(copy);
  copy.from = Side::pageable;
}

void copy(const Caller& caller, CopyWork work, Mode mode, Handle stream) {
  Stream& on = stream_of(caller, stream);
  if (work.box.extent.empty()) return;
  const bool waits = !on.capturing && host_waits(work, mode);
  if (!on.capturing && !waits && work.from == Side::pageable && !work.staging) stage(work);
  const bool may_land_late =
      work.from == Side::pageable && work.to == Side::device &&
      work.box.extent.width * work.box.extent.height * work.box.extent.depth > kLargestPromptUpload;
  const uint32_t earlier = may_land_late ? at(on.clock(), on.queue) : 0;
  const std::vector<Stream*> foreign = foreign_streams(on, work);
  for (const Stream* other : foreign) on.order_after(other->clock());
  on.submit(caller, std::move(work));
  for (Stream* other : foreign) other->order_after(on.clock());
  if (!waits) return;
  Wait wait = on.clock();
  if (may_land_late) wait.ordered[on.queue] = earlier;
  caller.process.waiting.wait_for(wait);
}

FillWork fill_work(Process& process, const FillArea& area) {
  require(area.element_size == 1 || area.element_size == 2 || area.element_size == 4);
  require(area.width > 0 && area.height > 0 && area.address % area.element_size == 0);
  const uint64_t width = scaled(area.width, area.element_size, 0);
  require(area.height == 1 || width <= area.pitch);
  const Side side = side_of(process, {area.address, area.pitch, width, area.height}, {width, area.height});
  require(side != Side::pageable);
  return {area, side};
}

void fill(const Caller& caller, const Place& to, uint8_t value, const Extent& extent, Mode mode, Handle stream) {
  Stream& on = stream_of(caller, stream);
  if (extent.empty()) return;
  require(extent.depth == 1 || extent.height <= to.rows_in_slice);
  std::vector<FillWork> slices;  // All are checked before any is queued.
  for (size_t z = 0; z < extent.depth; ++z) {
    const uint64_t start = to.base + z * to.pitch * to.rows_in_slice;
    slices.push_back(fill_work(caller.process, {start, to.pitch, value, 1, extent.width, extent.height}));
  }
  for (const FillWork& slice : slices) on.submit(caller, slice);
  if (mode == Mode::sync && slices[0].side != Side::device && !on.capturing) on.drain();
}

void fill(const Caller& caller, const FillArea& area, Mode mode, Handle stream) {
  Stream& on = stream_of(caller, stream);
  if (area.width == 0 || area.height == 0) return;
  const FillWork work = fill_work(caller.process, area);
  on.submit(caller, work);
  if (mode == Mode::sync && work.side != Side::device && !on.capturing) on.drain();
}

uint64_t part_of(const AllocationInfo& variable, uint64_t offset, uint64_t size) {
  require(size == 0 || scaled(1, offset, size) <= variable.size);
  return variable.address + offset;
}

}  // namespace simtcheck::sim::host
