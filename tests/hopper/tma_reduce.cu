// flags: -lcuda
// Blocks fold overlapping tiles into one matrix at the same time with TMA reductions. Some hang over its edge.
#include <algorithm>

#include "hopper.cuh"

constexpr int WIDTH = 56, HEIGHT = 12, TILE_X = 32, TILE_Y = 8, BLOCKS = 6;
enum Op { ADD,
          MIN,
          MAX,
          XOR };

__host__ __device__ int left_of(int block) { return block % 3 * 16; }
__host__ __device__ int top_of(int block) { return block; }
__host__ __device__ int item(int block, int i) { return small(block * 1000 + i) * (block + 1); }

#define REDUCE(op)                                                                                      \
  PTX("cp.reduce.async.bulk.tensor.2d.global.shared::cta." op ".tile.bulk_group [%0, {%1, %2}], [%3];", \
      "l"(&map), "r"(left_of(blockIdx.x)), "r"(top_of(blockIdx.x)), "r"(smem(tile)))

template <class T>
__global__ void fold(const __grid_constant__ CUtensorMap map, Op op) {
  __shared__ alignas(128) T tile[TILE_X * TILE_Y];
  for (int i = threadIdx.x; i < TILE_X * TILE_Y; i += blockDim.x) tile[i] = T(item(blockIdx.x, i));
  PROXY_FENCE();
  __syncthreads();
  if (threadIdx.x != 0) return;
  if (op == ADD) REDUCE("add");
  if (op == MIN) REDUCE("min");
  if (op == MAX) REDUCE("max");
  if (op == XOR) REDUCE("xor");
  BULK_COMMIT();
  BULK_WAIT(0);
}

// The instruction names only the operation. The type, and so the sign of min and max, comes from the tensor map.
template <class T, class Combine>
bool check(CUtensorMapDataType type, Op op, Combine combine) {
  Buffer<T> matrix(WIDTH * HEIGHT, small);
  fold<T><<<BLOCKS, 64>>>(matrix.map(type, {WIDTH, HEIGHT}, {TILE_X, TILE_Y}), op);
  return matrix.holds([&](int i) {
    int value = small(i);
    for (int b = 0; b < BLOCKS; b++) {
      int x = i % WIDTH - left_of(b), y = i / WIDTH - top_of(b);
      if (x >= 0 && x < TILE_X && y >= 0 && y < TILE_Y) value = combine(value, item(b, y * TILE_X + x));
    }
    return value;
  });
}

int main() {
  auto add = [](int a, int b) { return a + b; };
  bool ok = check<float>(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, ADD, add);
  ok &= check<half>(CU_TENSOR_MAP_DATA_TYPE_FLOAT16, ADD, add);
  ok &= check<nv_bfloat16>(CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, MAX, [](int a, int b) { return std::max(a, b); });
  ok &= check<int>(CU_TENSOR_MAP_DATA_TYPE_INT32, MIN, [](int a, int b) { return std::min(a, b); });
  ok &= check<unsigned>(CU_TENSOR_MAP_DATA_TYPE_UINT32, MIN, [](unsigned a, unsigned b) { return std::min(a, b); });
  ok &= check<unsigned>(CU_TENSOR_MAP_DATA_TYPE_UINT32, XOR, [](int a, int b) { return a ^ b; });
  return verdict(ok);
}
