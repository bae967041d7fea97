// A product of square f16 matrices on the tensor cores: `products mma|wgmma SIDE` prints `NAME SECONDS ok|wrong`.
#include <string>

#include "hopper.cuh"
#include "simtcheck/device/tiled_mma.cuh"
#include "workloads.h"

namespace {

constexpr int kTile = 64;

int value_at(int index) { return index * 7 % 11 - 5; }

// One warpgroup for each tile of C. Rows of 64 halves are one span of the 128-byte swizzle.
__global__ void by_warpgroups(const half* a, const half* b, float* c, int side) {
  __shared__ alignas(1024) char left[kTile * 128], right[kTile * 128];
  const int top = static_cast<int>(blockIdx.y) * kTile;
  const int first_column = static_cast<int>(blockIdx.x) * kTile;
  float sums[32] = {};
  for (int k = 0; k < side; k += kTile) {
    for (int piece = static_cast<int>(threadIdx.x); piece < kTile * 8; piece += 128) {
      const int from = piece / 8 * side + k + piece % 8 * 8;
      const int to = swizzled(piece * 16, 128);
      *reinterpret_cast<uint4*>(&left[to]) = *reinterpret_cast<const uint4*>(&a[top * side + from]);
      *reinterpret_cast<uint4*>(&right[to]) = *reinterpret_cast<const uint4*>(&b[first_column * side + from]);
    }
    PROXY_FENCE();
    __syncthreads();
    WGMMA_FENCE(sums);
    for (int byte = 0; byte < 128; byte += 32)
      WGMMA("f16", sums, rows_of(128, left + byte), rows_of(128, right + byte), 1);
    WGMMA_COMMIT();
    WGMMA_WAIT(0, sums);
    __syncthreads();
  }
  for (int i = 0; i < 32; ++i) c[(top + acc_row(i)) * side + first_column + acc_col(i)] = sums[i];
}

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc == 3 ? argv[1] : "";
  const int side = name == "mma" || name == "wgmma" ? std::stoi(argv[2]) / kTile * kTile : 0;
  if (side <= 0) {
    std::fprintf(stderr, "usage: %s mma|wgmma SIDE, with a SIDE of 64 or more\n", argv[0]);
    return 2;
  }
  const int count = side * side;
  const Buffer<half> a(count, value_at);
  const Buffer<half> b(count, [](int index) { return value_at(index + 3); });
  Buffer<float> c(count, [](int) { return 0; });
  const double seconds = speed::wallSeconds([&] {
    const auto size = static_cast<uint64_t>(side);
    if (name == "mma") simtcheck::device::tiled_mma(a.device, b.device, c.device, {size, size, size});
    if (name == "wgmma") by_warpgroups<<<dim3(side / kTile, side / kTile), 128>>>(a.device, b.device, c.device, side);
    cudaDeviceSynchronize();
  });
  // Rows repeat every 11, so these sums are all that there are.
  int sums[11][11] = {};
  for (int cell = 0; cell < 11 * 11; ++cell)
    for (int k = 0; k < side; ++k)
      sums[cell / 11][cell % 11] += value_at(cell / 11 * side + k) * value_at(cell % 11 * side + k + 3);
  const bool correct = c.holds([&](int index) { return sums[index / side % 11][index % side % 11]; });
  std::printf("%s %.6f %s\n", name.c_str(), seconds, correct ? "ok" : "wrong");
  return correct ? 0 : 1;
}
