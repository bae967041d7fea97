// expect: race
// from: NVIDIA/cccl#5456
// A kernel that may overlap the one before it loads its tile bounds ahead of cudaGridDependencySynchronize.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int TILES = 4, THREADS = 32;

__global__ void split(int* bounds) {
  cudaTriggerProgrammaticLaunchCompletion();
  bounds[threadIdx.x] = threadIdx.x * threadIdx.x;  // BUG
}

__global__ void sum_tiles(const int* bounds, int* sums) {
#ifdef FIXED
  cudaGridDependencySynchronize();
#endif
  int first = bounds[blockIdx.x], last = bounds[blockIdx.x + 1];  // BUG
#ifndef FIXED
  cudaGridDependencySynchronize();
#endif
  int item = first + threadIdx.x;
  if (item < last) atomicAdd(&sums[blockIdx.x], item);
}

int main() {
  int sums[TILES], *d_bounds, *d_sums;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMalloc(&d_bounds, (TILES + 1) * sizeof(int));
  cudaMalloc(&d_sums, sizeof sums);
  cudaMemsetAsync(d_bounds, 0, (TILES + 1) * sizeof(int), stream);
  cudaMemsetAsync(d_sums, 0, sizeof sums, stream);
  split<<<1, TILES + 1, 0, stream>>>(d_bounds);
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{TILES, THREADS, 0, stream, &overlap, 1};
  bool ok = cudaLaunchKernelEx(&config, sum_tiles, d_bounds, d_sums) == cudaSuccess;
  ok &= cudaMemcpy(sums, d_sums, sizeof sums, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int t = 0; t < TILES; ++t) ok &= sums[t] == (2 * t + 1) * (t * t + t);
  cudaStreamDestroy(stream);
  cudaFree(d_bounds);
  cudaFree(d_sums);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
