// The checks of copies and memsets. Every copy is held as a box of bytes.
#include <cstring>

#include "sim/api/modules.h"
#include "sim/api/simulation.h"
#include "sim/api/work.h"

namespace simtcheck::sim::runtime {
namespace {

// `count * step + base`, which must not wrap.
uint64_t scaled(uint64_t count, uint64_t step, uint64_t base) {
  uint64_t result = 0;
  require(!__builtin_mul_overflow(count, step, &result) && !__builtin_add_overflow(result, base, &result));
  return result;
}

uint64_t row_address(const cudaPitchedPtr& memory, const cudaPos& corner, uint64_t slice, uint64_t row) {
  const uint64_t rows = scaled(scaled(1, corner.z, slice), memory.ysize, scaled(1, corner.y, row));
  return scaled(rows, memory.pitch, scaled(1, corner.x, address_of(memory.ptr)));
}

// Where the bytes from `first` up to `end` are. They must lie in one allocation, or in none.
Side side_of(uint64_t first, uint64_t end) {
  const auto allocation = device().find_allocation(first);
  if (!allocation) return Side::pageable;
  require(end - allocation->address <= allocation->size);
  if (allocation->type == MemoryType::device) return Side::device;
  return allocation->type == MemoryType::managed ? Side::managed : Side::pinned;
}

Side side_of(const cudaPitchedPtr& memory, const cudaPos& corner, const cudaExtent& extent) {
  require(memory.ptr != nullptr);
  if (extent.height > 1 || extent.depth > 1) require(extent.width <= memory.pitch, cudaErrorInvalidPitchValue);
  require(extent.width <= memory.pitch || memory.pitch == 0);
  if (extent.depth > 1) require(scaled(1, corner.y, extent.height) <= memory.ysize);
  const uint64_t last_row = row_address(memory, corner, extent.depth - 1, extent.height - 1);
  return side_of(row_address(memory, corner, 0, 0), scaled(1, last_row, extent.width));
}

void* symbol_part(const void* symbol, size_t size, size_t offset) {
  const AllocationInfo variable = registry().symbol(symbol);
  require(size == 0 || scaled(1, offset, size) <= variable.size);
  return pointer_to(variable.address + offset);
}

}  // namespace

bool is_empty(const CopyWork& copy) {
  const cudaExtent& extent = copy.box.extent;
  return extent.width == 0 || extent.height == 0 || extent.depth == 0;
}

CopyWork copy_work(const cudaMemcpy3DParms& box) {
  require(box.kind >= cudaMemcpyHostToHost && box.kind <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  require(!box.srcArray && !box.dstArray, cudaErrorInvalidResourceHandle);
  CopyWork copy{box};
  if (is_empty(copy)) return copy;
  copy.to = side_of(box.dstPtr, box.dstPos, box.extent);
  copy.from = side_of(box.srcPtr, box.srcPos, box.extent);
  // What the kind calls the device must be memory that the device can reach.
  if (box.kind == cudaMemcpyHostToDevice || box.kind == cudaMemcpyDeviceToDevice) require(copy.to != Side::pageable);
  if (box.kind == cudaMemcpyDeviceToHost || box.kind == cudaMemcpyDeviceToDevice) require(copy.from != Side::pageable);
  return copy;
}

CopyWork copy_work(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return copy_work(cudaMemcpy3DParms{.srcPtr = {const_cast<void*>(from), size, size, 1},
                                     .dstPtr = {to, size, size, 1},
                                     .extent = {size, 1, 1},
                                     .kind = kind});
}

CopyWork copy_to_symbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind) {
  void* to = symbol_part(symbol, size, offset);
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
  return copy_work(to, from, size, kind);
}

CopyWork copy_from_symbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind) {
  const void* from = symbol_part(symbol, size, offset);
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
  return copy_work(to, from, size, kind);
}

void stage(CopyWork& copy) {
  cudaMemcpy3DParms& box = copy.box;
  const auto [width, height, depth] = box.extent;
  const std::shared_ptr<std::byte[]> packed(new std::byte[width * height * depth]);
  for (size_t row = 0; row < height * depth; ++row) {
    const uint64_t source = row_address(box.srcPtr, box.srcPos, row / height, row % height);
    std::memcpy(packed.get() + row * width, pointer_to(source), width);
  }
  box.srcPtr = {packed.get(), width, width, height};
  box.srcPos = {};
  copy.staging = packed;
}

std::vector<Transfer> transfers(const CopyWork& copy) {
  const cudaMemcpy3DParms& box = copy.box;
  std::vector<Transfer> slices(is_empty(copy) ? 0 : box.extent.depth);
  for (size_t z = 0; z < slices.size(); ++z) {
    slices[z] = {.to = row_address(box.dstPtr, box.dstPos, z, 0),
                 .from = row_address(box.srcPtr, box.srcPos, z, 0),
                 .width = box.extent.width,
                 .rows = box.extent.height,
                 .to_pitch = box.dstPtr.pitch,
                 .from_pitch = box.srcPtr.pitch,
                 .staging = copy.staging};
  }
  return slices;
}

FillWork fill_work(const cudaMemsetParams& area) {
  require(area.elementSize == 1 || area.elementSize == 2 || area.elementSize == 4);
  require(area.width > 0 && area.height > 0 && address_of(area.dst) % area.elementSize == 0);
  const uint64_t width = scaled(area.width, area.elementSize, 0);
  require(area.height == 1 || width <= area.pitch);
  const Side side = side_of({area.dst, area.pitch, width, area.height}, {}, {width, area.height, 1});
  require(side != Side::pageable);
  return {area, side};
}

}  // namespace simtcheck::sim::runtime
