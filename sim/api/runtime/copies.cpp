// Copies, memsets and symbols.
#include "sim/host/copies.h"

#include <algorithm>

#include "sim/api/runtime/parameters.h"
#include "sim/api/runtime/versioned.h"
#include "sim/host/allocations.h"
#include "sim/host/copy_checks.h"

namespace simtcheck::sim::api::runtime {
namespace {

using host::CopyWork;
using host::Mode;

void run(CopyWork&& copy, Mode mode = Mode::sync, cudaStream_t on = nullptr) {
  host::copy(caller(), std::move(copy), mode, handle_of(on));
}

CopyWork copy_rows(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                   cudaMemcpyKind kind) {
  return copy_work({.srcPtr = {const_cast<void*>(from), from_pitch, width, height},
                    .dstPtr = {to, to_pitch, width, height},
                    .extent = {width, height, 1},
                    .kind = kind});
}

CopyWork peer_copy(void* to, int to_device, const void* from, int from_device, size_t size) {
  require_device(to_device);
  require_device(from_device);
  return copy_work(to, from, size, cudaMemcpyDeviceToDevice);
}

CopyWork peer_copy(const cudaMemcpy3DPeerParms& box) {
  require_device(box.srcDevice);
  require_device(box.dstDevice);
  return copy_work({box.srcArray, box.srcPos, box.srcPtr, box.dstArray, box.dstPos, box.dstPtr, box.extent,
                    cudaMemcpyDeviceToDevice});
}

void fill(const cudaPitchedPtr& memory, int value, const cudaExtent& extent, Mode mode = Mode::sync,
          cudaStream_t on = nullptr) {
  host::fill(caller(), place_of(memory), static_cast<uint8_t>(value), extent_of(extent), mode, handle_of(on));
}

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaMemcpy(void* to, const void* from, size_t size, cudaMemcpyKind kind) {
  return serve(__func__, [&] { run(copy_work(to, from, size, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t size, cudaMemcpyKind kind,
                                             cudaStream_t on) {
  return serve(__func__, [&] { run(copy_work(to, from, size, kind), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                          size_t height, cudaMemcpyKind kind) {
  return serve(__func__, [&] { run(copy_rows(to, to_pitch, from, from_pitch, width, height, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                                               size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t on) {
  return serve(__func__, [&] { run(copy_rows(to, to_pitch, from, from_pitch, width, height, kind), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* box) {
  return serve(__func__, [&] { run(copy_work(given(box))); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* box, cudaStream_t on) {
  return serve(__func__, [&] { run(copy_work(given(box)), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t size) {
  return serve(__func__, [&] { run(peer_copy(to, to_device, from, from_device, size)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                                 size_t size, cudaStream_t on) {
  return serve(__func__, [&] { run(peer_copy(to, to_device, from, from_device, size), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* box) {
  return serve(__func__, [&] { run(peer_copy(given(box))); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* box, cudaStream_t on) {
  return serve(__func__, [&] { run(peer_copy(given(box)), Mode::async, on); });
}

cudaError_t copy_batch(void* const* to, const void* const* from, const size_t* sizes, size_t count, const void* hints,
                       const size_t* hint_starts, size_t hint_count, cudaStream_t on) {
  // cudaMemcpyAttributes, which came with CUDA 12.8.
  struct Hint {
    int source_order;
    cudaMemLocation from, to;
    unsigned flags;
  };
  constexpr int kDuringTheCall = 2;
  return serve("cudaMemcpyBatchAsync", [&] {
    require(to && from && sizes && count > 0 && !stream(on).is_legacy());
    const auto all_hints = given(static_cast<const Hint*>(hints), hint_count);
    const auto starts = given(hint_starts, hint_count);
    std::vector<CopyWork> copies(count);
    for (size_t i = 0; i < count; ++i) copies[i] = copy_work(to[i], from[i], sizes[i], cudaMemcpyDefault);
    host::check_batch(caller(), copies);
    for (size_t i = 0; i < count; ++i) {
      const size_t begun = std::ranges::upper_bound(starts, i) - starts.begin();
      if (begun != 0 && all_hints[begun - 1].source_order == kDuringTheCall) host::take_host_source(copies[i]);
      run(std::move(copies[i]), Mode::async, on);
    }
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                                                cudaMemcpyKind kind) {
  return serve(__func__, [&] { run(copy_to_symbol(symbol, from, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                                     cudaMemcpyKind kind, cudaStream_t on) {
  return serve(__func__, [&] { run(copy_to_symbol(symbol, from, size, offset, kind), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                                  cudaMemcpyKind kind) {
  return serve(__func__, [&] { run(copy_from_symbol(to, symbol, size, offset, kind)); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                                       cudaMemcpyKind kind, cudaStream_t on) {
  return serve(__func__, [&] { run(copy_from_symbol(to, symbol, size, offset, kind), Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return serve(__func__, [&] {
    given(pointer) = pointer_to(host::lend_variable(context(), process().registry.symbol(context(), symbol)));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return serve(__func__, [&] { given(size) = process().registry.symbol(context(), symbol).size; });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset(void* to, int value, size_t size) {
  return serve(__func__, [&] { fill({to, size}, value, {size, 1, 1}); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemsetAsync(void* to, int value, size_t size, cudaStream_t on) {
  return serve(__func__, [&] { fill({to, size}, value, {size, 1, 1}, Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return serve(__func__, [&] { fill({to, pitch}, value, {width, height, 1}); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                                               cudaStream_t on) {
  return serve(__func__, [&] { fill({to, pitch}, value, {width, height, 1}, Mode::async, on); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return serve(__func__, [&] { fill(to, value, extent); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t on) {
  return serve(__func__, [&] { fill(to, value, extent, Mode::async, on); });
}

}  // namespace simtcheck::sim::api::runtime
