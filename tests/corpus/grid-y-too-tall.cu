// expect: api
// from: us4useu/arrus#359
// One block for each row goes in gridDim.y, so past 65,535 rows the launch fails, nobody asks, and the output keeps its zeros.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int THREADS = 32;

__global__ void count_rows(int rows, int* count) {
  int mine = 0;
  for (int row = blockIdx.y * THREADS + threadIdx.x; row < rows; row += gridDim.y * THREADS) ++mine;
  if (mine) atomicAdd(count, mine);
}

int counted(int rows, int* d_count) {
  int count = 0, blocks = rows;
#ifdef FIXED
  if (blocks > 64) blocks = 64;
#endif
  cudaMemset(d_count, 0, sizeof count);
  count_rows<<<dim3(1, blocks), THREADS>>>(rows, d_count);  // BUG
  return cudaMemcpy(&count, d_count, sizeof count, cudaMemcpyDeviceToHost) == cudaSuccess ? count : -1;
}

int main() {
  int* d_count;
  cudaMalloc(&d_count, sizeof(int));
  bool ok = counted(10, d_count) == 10 && counted(70000, d_count) == 70000;
  cudaFree(d_count);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
