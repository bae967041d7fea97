// Copies, memsets and symbols. Which of these make the host wait is as recorded in tests/runtime/behaviours.expected:
// an order that a GPU does not keep would hide races between streams, and one left out would raise false alarms.
#include "sim/api/modules.h"
#include "sim/api/runtime/versioned.h"
#include "sim/api/streams.h"
#include "sim/api/waiting.h"

namespace simtcheck::sim::runtime {
namespace {

enum class Mode : uint8_t { sync, async };

bool is_host(Side side) { return side == Side::pageable || side == Side::pinned; }

bool host_waits(const CopyWork& copy, Mode mode) {
  if (mode == Mode::sync) return copy.to != Side::device || copy.from != Side::device;
  return copy.to == Side::pageable || (is_host(copy.to) && is_host(copy.from));
}

void run(CopyWork copy, Mode mode = Mode::sync, cudaStream_t handle = nullptr) {
  Stream& on = stream(handle);
  if (is_empty(copy)) return;
  const bool waits = !on.capturing && host_waits(copy, mode);
  if (!on.capturing && !waits && copy.from == Side::pageable) stage(copy);
  on.submit(std::move(copy));
  if (waits) wait_for(on.clock());
}

CopyWork copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                   cudaMemcpyKind kind) {
  return copy_work({.srcPtr = {const_cast<void*>(from), from_pitch, width, height},
                    .dstPtr = {to, to_pitch, width, height},
                    .extent = {width, height, 1},
                    .kind = kind});
}

CopyWork peer_copy(void* to, int to_device, const void* from, int from_device, size_t size) {
  require_device(to_device | from_device);
  return copy_work(to, from, size, cudaMemcpyDeviceToDevice);
}

CopyWork peer_copy(const cudaMemcpy3DPeerParms& box) {
  require_device(box.srcDevice | box.dstDevice);
  return copy_work({box.srcArray, box.srcPos, box.srcPtr, box.dstArray, box.dstPos, box.dstPtr, box.extent,
                    cudaMemcpyDeviceToDevice});
}

void fill(const cudaPitchedPtr& memory, int value, const cudaExtent& extent, Mode mode = Mode::sync,
          cudaStream_t handle = nullptr) {
  Stream& on = stream(handle);
  if (extent.width == 0 || extent.height == 0 || extent.depth == 0) return;
  require(extent.depth == 1 || extent.height <= memory.ysize);
  std::vector<FillWork> slices;  // All are checked before any is queued.
  for (size_t z = 0; z < extent.depth; ++z) {
    void* start = pointer_to(address_of(memory.ptr) + z * memory.pitch * memory.ysize);
    slices.push_back(fill_work({start, memory.pitch, static_cast<uint8_t>(value), 1, extent.width, extent.height}));
  }
  for (const FillWork& slice : slices) on.submit(slice);
  if (mode == Mode::sync && slices[0].side != Side::device && !on.capturing) wait_for(on.clock());
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return api(__func__, [&] { run(copy_work(to, from, size, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                                             cudaStream_t on) {
  return api(__func__, [&] { run(copy_work(to, from, size, kind), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                          size_t height, cudaMemcpyKind kind) {
  return api(__func__, [&] { run(copy_rows(to, to_pitch, from, from_pitch, width, height, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                               size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t on) {
  return api(__func__, [&] { run(copy_rows(to, to_pitch, from, from_pitch, width, height, kind), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* box) {
  return api(__func__, [&] { run(copy_work(given(box))); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* box, cudaStream_t on) {
  return api(__func__, [&] { run(copy_work(given(box)), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return api(__func__, [&] { run(peer_copy(to, to_device, from, from_device, size)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                                 size_t size, cudaStream_t on) {
  return api(__func__, [&] { run(peer_copy(to, to_device, from, from_device, size), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* box) {
  return api(__func__, [&] { run(peer_copy(given(box))); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* box, cudaStream_t on) {
  return api(__func__, [&] { run(peer_copy(given(box)), Mode::async, on); });
}

cudaError_t copy_batch(void* const* to, const void* const* from, const size_t* sizes, size_t count, const void*,
                       const size_t*, size_t, cudaStream_t on) {
  return api("cudaMemcpyBatchAsync", [&] {
    require(to && from && sizes && count > 0);
    std::vector<CopyWork> copies(count);
    for (size_t i = 0; i < count; ++i) copies[i] = copy_work(to[i], from[i], sizes[i], cudaMemcpyDefault);
    for (CopyWork& copy : copies) run(std::move(copy), Mode::async, on);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                                                cudaMemcpyKind kind) {
  return api(__func__, [&] { run(copy_to_symbol(symbol, from, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                                     cudaMemcpyKind kind, cudaStream_t on) {
  return api(__func__, [&] { run(copy_to_symbol(symbol, from, size, offset, kind), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                                  cudaMemcpyKind kind) {
  return api(__func__, [&] { run(copy_from_symbol(to, symbol, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                                       cudaMemcpyKind kind, cudaStream_t on) {
  return api(__func__, [&] { run(copy_from_symbol(to, symbol, size, offset, kind), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api(__func__, [&] { given(pointer) = pointer_to(registry().symbol(symbol).address); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return api(__func__, [&] { given(size) = registry().symbol(symbol).size; });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset(void* to, int value, size_t size) {
  return api(__func__, [&] { fill({to, size}, value, {size, 1, 1}); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t on) {
  return api(__func__, [&] { fill({to, size}, value, {size, 1, 1}, Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return api(__func__, [&] { fill({to, pitch}, value, {width, height, 1}); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                                               cudaStream_t on) {
  return api(__func__, [&] { fill({to, pitch}, value, {width, height, 1}, Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return api(__func__, [&] { fill(to, value, extent); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t on) {
  return api(__func__, [&] { fill(to, value, extent, Mode::async, on); });
}

}  // namespace simtcheck::sim::runtime
