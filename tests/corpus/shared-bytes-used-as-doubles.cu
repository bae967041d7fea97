// expect: misaligned
// from: kokkos/kokkos#686
// A reduction keeps each warp's double in a shared char array, which is promised no alignment and here follows three bytes of flags.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int WARPS = 3;

__global__ void block_sum(double* out) {
  __shared__ bool counts[WARPS];
#ifdef FIXED
  alignas(double)
#endif
      __shared__ char scratch[WARPS * sizeof(double)];
  double* partial = reinterpret_cast<double*>(scratch);
  double sum = threadIdx.x;
  for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  if (threadIdx.x % 32 == 0) {
    counts[threadIdx.x / 32] = sum > 0;
    partial[threadIdx.x / 32] = sum;  // BUG
  }
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int w = 1; w < WARPS; ++w) sum += counts[w] ? partial[w] : 0;  // BUG
  *out = sum;
}

int main() {
  double out = 0, *d_out;
  cudaMalloc(&d_out, sizeof out);
  block_sum<<<1, 32 * WARPS>>>(d_out);
  bool ok = cudaMemcpy(&out, d_out, sizeof out, cudaMemcpyDeviceToHost) == cudaSuccess;
  ok &= out == 16 * WARPS * (32 * WARPS - 1);
  cudaFree(d_out);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
