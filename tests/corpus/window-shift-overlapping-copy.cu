// expect: api | race
// from: NVIDIA/TensorRT-Model-Connect#1085
// A full sliding window drops its oldest row with one device copy whose source and destination overlap, which CUDA leaves undefined.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int ROWS = 16, WIDTH = 64, KEPT = (ROWS - 1) * WIDTH;

__global__ void write_rows(int* rows, int first) { rows[blockIdx.x * WIDTH + threadIdx.x] = first + blockIdx.x; }

int main() {
  int window[ROWS * WIDTH], *d_window, *d_spare;
  cudaMalloc(&d_window, sizeof window);
  cudaMalloc(&d_spare, sizeof window);
  write_rows<<<ROWS, WIDTH>>>(d_window, 0);
#ifdef FIXED
  cudaMemcpyAsync(d_spare, d_window + WIDTH, KEPT * sizeof(int), cudaMemcpyDeviceToDevice);
  cudaMemcpyAsync(d_window, d_spare, KEPT * sizeof(int), cudaMemcpyDeviceToDevice);
#else
  cudaMemcpyAsync(d_window, d_window + WIDTH, KEPT * sizeof(int), cudaMemcpyDeviceToDevice);  // BUG
#endif
  write_rows<<<1, WIDTH>>>(d_window + KEPT, ROWS);
  bool ok = cudaMemcpy(window, d_window, sizeof window, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int i = 0; i < ROWS * WIDTH; ++i) ok &= window[i] == i / WIDTH + 1;
  cudaFree(d_window);
  cudaFree(d_spare);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
