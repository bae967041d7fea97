// The maximum of each row of a float matrix. Plain C++: the kernels are PTX, which the driver compiles on first use.
//
// Requires: device pointers, contiguous rows, an input aligned to 16 bytes, and CUDA 12.8 or later.
// Result: that of PTX's max.f32. NaNs are skipped, a row of nothing else gives NaN, and +0 ranks above -0.
// Launches: one, or none if there are no rows.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "simtcheck/device/detail/arguments.h"
#include "simtcheck/device/detail/row_max_ptx.h"

#if CUDART_VERSION < 12080
#error "simtcheck/device/row_max.h needs CUDA 12.8 or later"
#endif

namespace simtcheck::device {

// Rows of 32 * warps * items values, for measuring bandwidth against the number of warps at work.
struct WorkingWarps {
  uint32_t warps = 1;  // A power of two up to 32. The block's other warps are parked.
  uint64_t items = 8;  // Values for each working thread: a positive multiple of 8.
};

namespace detail {

struct RowMaxKernels {
  cudaKernel_t parked = nullptr;
  cudaKernel_t packed = nullptr;
};

// A library belongs to no one device or context, so one load serves the process.
inline const RowMaxKernels& row_max_kernels() {
  static const RowMaxKernels kernels = [] {
    cudaLibrary_t library = nullptr;
    check_cuda(cudaLibraryLoadData(&library, kRowMaxPtx, nullptr, nullptr, 0, nullptr, nullptr, 0), "row_max");
    RowMaxKernels found;
    check_cuda(cudaLibraryGetKernel(&found.parked, library, "row_max_parked"), "row_max");
    check_cuda(cudaLibraryGetKernel(&found.packed, library, "row_max_packed"), "row_max");
    return found;
  }();
  return kernels;
}

inline void require_matrix(const Arguments& arguments, const float* input, const float* output, uint64_t rows,
                           uint64_t columns) {
  arguments.multiply("rows*columns*4", arguments.multiply("rows*columns", rows, columns), sizeof(float));
  arguments.require_pointer("input", input, 16);
  arguments.require_pointer("output", output, sizeof(float));
}

// Enough threads that each has about one round of four vector loads. Fewer than four would read half-lines.
inline unsigned threads_for_row(uint64_t columns) {
  constexpr uint64_t kValuesPerThread = 20;
  return static_cast<unsigned>(std::bit_ceil(std::clamp<uint64_t>(columns / kValuesPerThread, 4, 256)));
}

inline void launch_packed_rows(const float* input, float* output, uint64_t rows, uint64_t columns, dim3 block,
                               cudaStream_t stream) {
  void* parameters[] = {&input, &output, &rows, &columns};
  const auto blocks = static_cast<unsigned>(ceil_div(rows, block.y));
  check_launch(cudaLaunchKernel(row_max_kernels().packed, blocks, block, parameters, 0, stream), "row_max");
}

}  // namespace detail

// Queues output[r] = the maximum of row r. Short rows share a warp and long ones get a block, so many rows of any
// length keep the memory busy.
inline void row_max(const float* input, float* output, uint64_t rows, uint64_t columns, cudaStream_t stream = nullptr) {
  constexpr unsigned kBlockThreads = 256;
  const detail::Arguments arguments("row_max");
  arguments.require(columns > 0, "columns", columns, "must be positive");
  const unsigned row_threads = detail::threads_for_row(columns);
  const dim3 block(row_threads, std::max(kBlockThreads / row_threads, 1U));
  arguments.require_between("rows", rows, 0, detail::kMaxGridBlocks * block.y);
  if (rows == 0) return;
  detail::require_matrix(arguments, input, output, rows, columns);
  detail::launch_packed_rows(input, output, rows, columns, block, stream);
}

// The same result from one block of 1024 threads a row, of which only `shape.warps` warps work.
inline void row_max(const float* input, float* output, uint64_t rows, WorkingWarps shape,
                    cudaStream_t stream = nullptr) {
  const detail::Arguments arguments("row_max");
  arguments.require(detail::is_power_of_two(shape.warps) && shape.warps <= 32, "warps", shape.warps,
                    "must be a power of two up to 32");
  arguments.require(shape.items > 0 && shape.items % 8 == 0, "items", shape.items, "must be a positive multiple of 8");
  arguments.require_between("rows", rows, 0, detail::kMaxGridBlocks);
  if (rows == 0) return;
  const uint64_t workers = uint64_t{detail::kWarpSize} * shape.warps;
  detail::require_matrix(arguments, input, output, rows, arguments.multiply("32*warps*items", workers, shape.items));

  void* parameters[] = {&input, &output, &shape.items};
  const dim3 block(detail::kWarpSize, shape.warps, 32 / shape.warps);
  detail::check_launch(
      cudaLaunchKernel(detail::row_max_kernels().parked, static_cast<unsigned>(rows), block, parameters, 0, stream),
      "row_max");
}

}  // namespace simtcheck::device
