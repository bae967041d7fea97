// expect: barrier
// from: NVIDIA/compute-sanitizer-samples
// Half of one warp goes round a __syncthreads and then does more work. PTX leaves an aligned barrier undefined there.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int THREADS = 96, ITEMS = 80;

__global__ void mirror(int* out) {
  __shared__ int squares[THREADS];
  int t = threadIdx.x, value = -1;
#ifdef FIXED
  if (t < ITEMS) squares[t] = t * t;
  __syncthreads();
  if (t < ITEMS) value = squares[ITEMS - 1 - t];
#else
  if (t < ITEMS) {
    squares[t] = t * t;
    __syncthreads();  // BUG
    value = squares[ITEMS - 1 - t];
  }
#endif
  out[t] = value;
}

int main() {
  int got[THREADS], *out;
  cudaMalloc(&out, sizeof got);
  mirror<<<1, THREADS>>>(out);
  bool ok = cudaMemcpy(got, out, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int t = 0; t < THREADS; ++t) ok = ok && got[t] == (t < ITEMS ? (ITEMS - 1 - t) * (ITEMS - 1 - t) : -1);
  cudaFree(out);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
