// Scans and a reduction that read their input once, and finish in whatever order the device starts their blocks.
//
// Requires: T is trivially copyable, with a size and alignment of 4 or 8 bytes. The pointers are on the device and
//   aligned for T; 16-byte alignment is faster. The workspace has plan_lookback<T>(n, config).workspace_bytes. The
//   output does not overlap the input, because a block may read another's tile at any time.
// Not repeatable: a float sum may round differently from run to run.
// Launches: one that clears the workspace, unless there is only one tile, and one that does the work. Both can be
// captured in a graph.
#pragma once

#include "simtcheck/device/detail/lookback_kernel.cuh"
#include "simtcheck/device/reduce_plan.h"

namespace simtcheck::device {
namespace detail {

// Refuses a tile that cannot fit, and lets the kernel have more than the default share of shared memory if it must.
template <class T, class Op>
void allow_staging(const Arguments& arguments, size_t staging_bytes) {
  constexpr size_t kOtherBytes = 1024;  // At least LookbackShared and its padding.
  static_assert(sizeof(LookbackShared<T>) <= kOtherBytes);
  constexpr size_t kDefaultLimit = size_t{48} << 10;
  if (staging_bytes + kOtherBytes <= kDefaultLimit) return;
  int device = 0;
  int limit = 0;
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  check_cuda(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device), "cudaDeviceGetAttribute");
  const size_t most = limit - kOtherBytes;
  arguments.require(staging_bytes <= most, "block_threads*vectors_per_thread", staging_bytes / kVectorBytes,
                    "must be at most ", most / kVectorBytes, " to fit this device's shared memory");
  // Always the most, so that calls from two host threads cannot lower each other's limit.
  check_cuda(cudaFuncSetAttribute(lookback_kernel<T, Op>, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
             "cudaFuncSetAttribute");
}

template <class T>
void require_separate_arrays(const Arguments& arguments, const T* input, uint64_t n, const T* output,
                             uint64_t outputs) {
  if (n > 0) arguments.require_pointer("input", input, alignof(T));
  if (outputs > 0) arguments.require_pointer("output", output, alignof(T));
  const auto from = reinterpret_cast<uintptr_t>(input);
  const auto to = reinterpret_cast<uintptr_t>(output);
  arguments.require(n == 0 || from + n * sizeof(T) <= to || to + outputs * sizeof(T) <= from, "output-input",
                    static_cast<intptr_t>(to - from), "bytes must keep the two arrays from overlapping");
}

template <class T, class Op>
void run_lookback(const char* name, LookbackOutput kind, const T* input, uint64_t n, T* output, Op op,
                  Workspace workspace, cudaStream_t stream, LookbackConfig config) {
  static_assert((sizeof(T) == 4 || sizeof(T) == 8) && alignof(T) == sizeof(T));
  static_assert(sizeof(TileRecord<T>) <= kTileRecordBytes / 4);
  const Arguments arguments(name);
  const ReducePlan plan = plan_tiles(arguments, n, sizeof(T), config);
  require_separate_arrays(arguments, input, n, output, kind == LookbackOutput::total ? 1 : n);
  require_workspace(arguments, workspace, plan.workspace_bytes);
  const LookbackCut cut = cut_into_tiles(n, sizeof(T), config, plan.blocks);
  const size_t staging_bytes = size_t{config.block_threads} * cut.vectors_per_thread * kVectorBytes;
  allow_staging<T, Op>(arguments, staging_bytes);

  constexpr unsigned kClearThreads = 128;
  auto* const words = static_cast<uint64_t*>(workspace.data);
  const uint64_t word_count = plan.workspace_bytes / sizeof(uint64_t);
  const auto clear_blocks = static_cast<unsigned>(ceil_div(word_count, kClearThreads));
  if (cut.tiles > 1)
    launch_early(name, clear_words<uint64_t>, {clear_blocks, kClearThreads}, stream, words, word_count);

  const LookbackJob<T> job{.input = input,
                           .n = n,
                           .output = output,
                           .kind = kind,
                           .vectors_per_thread = cut.vectors_per_thread,
                           .patience = config.patience,
                           .records = static_cast<char*>(workspace.data),
                           .record_bytes = cut.record_bytes,
                           .fallbacks = words + word_count - 1};
  launch_early(name, lookback_kernel<T, Op>, {cut.tiles, config.block_threads, staging_bytes}, stream, job, op);
}

}  // namespace detail

// Queues output[i] = input[0] op ... op input[i], for every i below n.
template <class T, class Op>
void inclusive_scan(const T* input, uint64_t n, T* output, Op op, Workspace workspace, cudaStream_t stream = nullptr,
                    LookbackConfig config = {}) {
  detail::run_lookback("inclusive_scan", detail::LookbackOutput::inclusive_scan, input, n, output, op, workspace,
                       stream, config);
}

// The same without input[i] itself, so output[0] is the identity.
template <class T, class Op>
void exclusive_scan(const T* input, uint64_t n, T* output, Op op, Workspace workspace, cudaStream_t stream = nullptr,
                    LookbackConfig config = {}) {
  detail::run_lookback("exclusive_scan", detail::LookbackOutput::exclusive_scan, input, n, output, op, workspace,
                       stream, config);
}

// Queues *output = the total of the input, or the identity if n is 0. reduce() is faster, and repeatable.
template <class T, class Op>
void lookback_reduce(const T* input, uint64_t n, T* output, Op op, Workspace workspace, cudaStream_t stream = nullptr,
                     LookbackConfig config = {}) {
  detail::run_lookback("lookback_reduce", detail::LookbackOutput::total, input, n, output, op, workspace, stream,
                       config);
}

// How often a block of the last call on this workspace did another's work: a guide to tuning `patience`.
// Waits for `stream`.
inline uint64_t count_fallbacks(Workspace workspace, ReducePlan plan, cudaStream_t stream = nullptr) {
  uint64_t count = 0;
  const detail::Arguments arguments("count_fallbacks");
  arguments.require(plan.workspace_bytes > sizeof(count), "plan.workspace_bytes", plan.workspace_bytes,
                    "must come from plan_lookback");
  detail::require_workspace(arguments, workspace, plan.workspace_bytes);
  const char* const last_word = static_cast<const char*>(workspace.data) + plan.workspace_bytes - sizeof(count);
  check_cuda(cudaMemcpyAsync(&count, last_word, sizeof(count), cudaMemcpyDeviceToHost, stream), "count_fallbacks");
  check_cuda(cudaStreamSynchronize(stream), "count_fallbacks");
  return count;
}

}  // namespace simtcheck::device
