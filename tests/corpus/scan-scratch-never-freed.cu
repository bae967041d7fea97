// expect: leak
// from: NVIDIA/cccl#10851
// Each call of a two-pass scan allocates temporary storage and never frees it.
// options: --leak-check
#include <cuda_runtime.h>

#include <cstdio>

constexpr int TILES = 4, TILE = 32, N = TILES * TILE;

__global__ void tile_sums(const int* in, int* sums) { atomicAdd(&sums[blockIdx.x], in[blockIdx.x * TILE + threadIdx.x]); }

__global__ void finish(const int* in, const int* sums, int* out) {
  int first = blockIdx.x * TILE, sum = 0;
  for (int t = 0; t < blockIdx.x; ++t) sum += sums[t];
  for (int i = 0; i <= threadIdx.x; ++i) sum += in[first + i];
  out[first + threadIdx.x] = sum;
}

void scan(const int* in, int* out) {
  int* sums;
  cudaMalloc(&sums, TILES * sizeof(int));  // BUG
  cudaMemset(sums, 0, TILES * sizeof(int));
  tile_sums<<<TILES, TILE>>>(in, sums);
  finish<<<TILES, TILE>>>(in, sums, out);
#ifdef FIXED
  cudaFree(sums);
#endif
}

int main() {
  int data[N], *d_a, *d_b;
  for (int& item : data) item = 1;
  cudaMalloc(&d_a, sizeof data);
  cudaMalloc(&d_b, sizeof data);
  cudaMemcpy(d_a, data, sizeof data, cudaMemcpyHostToDevice);
  scan(d_a, d_b);
  scan(d_b, d_a);
  bool ok = cudaMemcpy(data, d_a, sizeof data, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int i = 0; i < N; ++i) ok &= data[i] == (i + 1) * (i + 2) / 2;
  cudaFree(d_a);
  cudaFree(d_b);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
