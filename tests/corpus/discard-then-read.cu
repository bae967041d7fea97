// expect: uninitialized | wrong-result
// from: PTX ISA, discard: "behaves like a weak write of an unstable indeterminate value"
// A scratch line is discarded from the cache while its values are still needed.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int N = 32;

__device__ void discard_line(int* line) { asm volatile("discard.L2 [%0], 128;"
                                                       :
                                                       : "l"(line)
                                                       : "memory"); }  // BUG

__global__ void mirror(int* scratch, int* out) {
  int t = threadIdx.x;
  scratch[t] = t;
  __syncwarp();
#ifndef FIXED
  if (t == 0) discard_line(scratch);  // BUG
  __syncwarp();
#endif
  out[t] = scratch[N - 1 - t] + 1;  // BUG
#ifdef FIXED
  __syncwarp();
  if (t == 0) discard_line(scratch);
#endif
}

int main() {
  int got[N], *scratch, *out;
  cudaMalloc(&scratch, sizeof got);
  cudaMalloc(&out, sizeof got);
  mirror<<<1, N>>>(scratch, out);
  bool ok = cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int i = 0; i < N; ++i) ok &= got[i] == N - i;
  cudaFree(scratch);
  cudaFree(out);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
