// expect: api
// from: acts-project/traccc#730
// A kernel grew past 64 registers a thread, so its launch with 1,024 threads fails, and nobody asks.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int THREADS = 1024, ITEMS = 32, WORDS = 96, ROUNDS = 2;

__host__ __device__ inline unsigned digest(unsigned item, int rounds) {
  unsigned state[WORDS], all = 0;
#pragma unroll
  for (int w = 0; w < WORDS; ++w) state[w] = item * (2 * w + 1) + w;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int w = 0; w < WORDS; ++w) state[w] = state[w] * 5 ^ state[(w + 1) % WORDS];
  }
#pragma unroll
  for (int w = 0; w < WORDS; ++w) all += state[w];
  return all;
}

#ifdef FIXED
__launch_bounds__(THREADS)
#endif
    __global__ void digest_all(unsigned* out, int items, int rounds) {
  if (threadIdx.x < items) out[threadIdx.x] = digest(threadIdx.x, rounds);
}

int main() {
  unsigned out[ITEMS], *d_out;
  cudaMalloc(&d_out, sizeof out);
  cudaMemset(d_out, 0, sizeof out);
  digest_all<<<1, THREADS>>>(d_out, ITEMS, ROUNDS);  // BUG
  bool ok = cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int i = 0; i < ITEMS; ++i) ok &= out[i] == digest(i, ROUNDS);
  cudaFree(d_out);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
