// Lets a pool allocator tell the simulator which parts of a larger allocation are in use, so that its blocks are
// checked like allocations of their own. Host code only. On a GPU these do nothing, and there is nothing to link.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstddef>

namespace simtcheck {
namespace detail {

inline void mark_pool(const void* block, std::size_t size, bool allocated, const cudaStream_t* stream) {
  using Mark = void (*)(const void*, std::size_t, int, const cudaStream_t*);
  static const auto mark = reinterpret_cast<Mark>(dlsym(RTLD_DEFAULT, "simtcheck_sim_mark_pool"));
  if (mark) mark(block, size, allocated, stream);
}

inline void mark_pool_in_order(const void* block, std::size_t size, bool allocated, cudaStream_t stream) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  if (!stream) stream = cudaStreamPerThread;
#endif
  mark_pool(block, size, allocated, &stream);
}

}  // namespace detail

// These take effect at once: no queued work may still need a freed block.
inline void mark_allocated(const void* block, std::size_t size) { detail::mark_pool(block, size, true, nullptr); }
inline void mark_freed(const void* block) { detail::mark_pool(block, 0, false, nullptr); }

// These take effect when `stream` reaches them, like cudaMallocAsync and cudaFreeAsync.
inline void mark_allocated(const void* block, std::size_t size, cudaStream_t stream) {
  detail::mark_pool_in_order(block, size, true, stream);
}
inline void mark_freed(const void* block, cudaStream_t stream) { detail::mark_pool_in_order(block, 0, false, stream); }

}  // namespace simtcheck
