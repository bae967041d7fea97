// expect: uninitialized
// from: NVIDIA/compute-sanitizer-samples
// options: --strict
// Running totals are added to before half of them were ever set. The program only checks for errors and copies nothing back.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int ROWS = 2, COLUMNS = 48;

__global__ void accumulate(float* totals, float step) {
  totals[blockIdx.x * COLUMNS + threadIdx.x] += step;  // BUG
}

int main() {
  float* totals;
  cudaMalloc(&totals, ROWS * COLUMNS * sizeof(float));
#ifdef FIXED
  cudaMemset(totals, 0, ROWS * COLUMNS * sizeof(float));
#else
  cudaMemset(totals, 0, COLUMNS * sizeof(float));
#endif
  accumulate<<<ROWS, COLUMNS>>>(totals, 0.5f);
  bool ok = cudaDeviceSynchronize() == cudaSuccess;
  cudaFree(totals);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
