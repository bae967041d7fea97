// Matrix products on the tensor cores, from f16 or bf16 into f32. Needs sm_80 or later.
#pragma once

#include <algorithm>
#include <bit>
#include <type_traits>

#include "simtcheck/device/detail/launch.cuh"
#include "simtcheck/device/tiled_copy.cuh"

// Declared here, because their headers are slow to compile and only pointers are needed.
struct __half;
struct __nv_bfloat16;

namespace simtcheck::device {

// c += a * transpose(b) for one atom of 16x8x8, held as fragment_layouts.h says. All 32 lanes must call.
template <class T>
__device__ void mma_m16n8k8(float (&c)[4], uint32_t a_top, uint32_t a_bottom, uint32_t b) {
  static_assert(std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>);
  if constexpr (std::is_same_v<T, __half>) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a_top), "r"(a_bottom), "r"(b));
  } else {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a_top), "r"(a_bottom), "r"(b));
  }
}

struct MmaShape {
  uint64_t m = 0;  // A multiple of 64.
  uint64_t n = 0;  // A multiple of 32.
  uint64_t k = 0;  // A multiple of 8.
};

namespace detail {

inline constexpr unsigned kMmaRows = 64;
inline constexpr unsigned kMmaColumns = 32;
inline constexpr unsigned kMmaThreads = 128;

// Stages `depth` columns of an operand: 8, 16, 32 or 64. The swizzle sends the eight rows of each ldmatrix matrix to
// different banks.
inline TiledCopy operand_copy(unsigned rows, unsigned depth, unsigned stages) {
  const unsigned vectors = depth / 8;
  return {rows, depth, std::min(rows, kMmaThreads / vectors), vectors, 16, {std::countr_zero(vectors), 3, 3}, stages};
}

// Warp w owns the atoms at row 16 * (w % 2) + 32 * i and column 8 * (w / 2) + 16 * j of its block's tile.
template <class T>
struct WarpAtoms {
  __device__ void multiply(const TiledCopy& copy_a, const uint16_t* a, const TiledCopy& copy_b, const uint16_t* b) {
    for (unsigned k = 0; k < copy_a.columns; k += 8) {
      const auto as = load_matrices<4>(copy_a, a, [&](unsigned m) { return Corner{row + m / 2 * 32 + m % 2 * 8, k}; });
      const auto bs = load_matrices<2>(copy_b, b, [&](unsigned m) { return Corner{column + m * 16, k}; });
      for (int i = 0; i < 2; ++i) {
        for (int j = 0; j < 2; ++j) mma_m16n8k8<T>(sums[i][j], as.pairs[2 * i], as.pairs[2 * i + 1], bs.pairs[j]);
      }
    }
  }

  __device__ void store(float* c, uint64_t pitch) const {
    const unsigned lane = threadIdx.x % kWarpSize;
    for (unsigned i = 0; i < 2; ++i) {
      for (unsigned j = 0; j < 2; ++j) {
        float* top = c + (row + 32 * i + lane / 4) * pitch + column + 16 * j + lane % 4 * 2;
        *reinterpret_cast<float2*>(top) = {sums[i][j][0], sums[i][j][1]};
        *reinterpret_cast<float2*>(top + 8 * pitch) = {sums[i][j][2], sums[i][j][3]};
      }
    }
  }

  unsigned row = threadIdx.x / kWarpSize % 2 * 16;
  unsigned column = threadIdx.x / kWarpSize / 2 * 8;
  float sums[2][2][4] = {};
};

template <class T>
__global__ void __launch_bounds__(kMmaThreads) tiled_mma_kernel(const uint16_t* a, const uint16_t* b, float* c,
                                                                MmaShape shape, TiledCopy copy_a, TiledCopy copy_b) {
  extern __shared__ uint4 mma_stages[];
  const auto stage_a = [&](unsigned stage) {
    return reinterpret_cast<uint16_t*>(mma_stages) + stage * (copy_a.elements() + copy_b.elements());
  };
  const auto stage_b = [&](unsigned stage) { return stage_a(stage) + copy_a.elements(); };
  const auto tiles_across = static_cast<unsigned>(shape.n / kMmaColumns);
  const uint64_t row = uint64_t{blockIdx.x / tiles_across} * kMmaRows;
  const uint64_t column = uint64_t{blockIdx.x % tiles_across} * kMmaColumns;
  const unsigned depth = copy_a.columns;

  WarpAtoms<T> atoms;
  run_stages(
      copy_a.stages, shape.k / depth,
      [&](uint64_t tile, unsigned stage) {
        start_copy(copy_a, a + row * shape.k + tile * depth, shape.k, stage_a(stage));
        start_copy(copy_b, b + column * shape.k + tile * depth, shape.k, stage_b(stage));
      },
      [&](uint64_t, unsigned stage) { atoms.multiply(copy_a, stage_a(stage), copy_b, stage_b(stage)); });
  atoms.store(c + row * shape.n + column, shape.n);
}

}  // namespace detail

// C = A * transpose(B), where A is m x k, B is n x k and C is m x n, all dense and row-major. T is __half or
// __nv_bfloat16. No access to shared memory has a bank conflict.
// Accuracy: tensor cores leave their rounding unspecified. Whole numbers are exact while sums stay below 2^24.
// Refuses: other shapes than MmaShape's, A or B not aligned to 16 bytes, C not aligned to 8, and stages outside 1 to 4.
template <class T>
void tiled_mma(const T* a, const T* b, float* c, MmaShape shape, unsigned stages = 3, cudaStream_t stream = nullptr) {
  const detail::Arguments arguments("tiled_mma");
  arguments.require(shape.m % detail::kMmaRows == 0, "m", shape.m, "must be a multiple of 64");
  arguments.require(shape.n % detail::kMmaColumns == 0, "n", shape.n, "must be a multiple of 32");
  arguments.require(shape.k % 8 == 0, "k", shape.k, "must be a multiple of 8");
  arguments.require_between("stages", stages, 1, TiledCopy::kMaxStages);
  const uint64_t tiles = arguments.multiply("m*n", shape.m, shape.n) / (detail::kMmaRows * detail::kMmaColumns);
  arguments.require_between("tiles", tiles, 0, detail::kMaxGridBlocks);
  if (tiles == 0) return;
  arguments.multiply("operand bytes", std::max(shape.m, shape.n) * TiledCopy::kElementBytes, shape.k);
  arguments.require_pointer("c", c, sizeof(float2));
  if (shape.k > 0) {
    arguments.require_pointer("a", a, 16);
    arguments.require_pointer("b", b, 16);
  }

  const unsigned depth = 1U << std::min(6, std::countr_zero(shape.k));
  const TiledCopy copy_a = detail::operand_copy(detail::kMmaRows, depth, stages);
  const TiledCopy copy_b = detail::operand_copy(detail::kMmaColumns, depth, stages);
  detail::launch("tiled_mma: launch", detail::tiled_mma_kernel<T>,
                 {static_cast<unsigned>(tiles), detail::kMmaThreads, copy_a.shared_bytes() + copy_b.shared_bytes()},
                 stream, reinterpret_cast<const uint16_t*>(a), reinterpret_cast<const uint16_t*>(b), c, shape, copy_a,
                 copy_b);
}

}  // namespace simtcheck::device
