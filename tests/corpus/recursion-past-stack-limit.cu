// expect: out-of-bounds
// from: kokkos/kokkos#2214
// A recursive walk needs several KiB of stack for each thread, and the program leaves cudaLimitStackSize at its default of 1 KiB.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int THREADS = 32, DEPTH = 40, FAN = 64;

__host__ __device__ __noinline__ int walk(int node, int depth, int fan) {  // BUG
  if (depth == 0) return node;
  int children[FAN];
  for (int c = 0; c < fan; ++c) children[c] = (3 * node + c) % 1000;  // BUG
  int below = walk(children[node % fan], depth - 1, fan);             // BUG
  return below + children[below % fan];                               // BUG
}

__global__ void walk_all(int* out, int depth, int fan) {
  out[threadIdx.x] = walk(threadIdx.x, depth, fan);  // BUG
}

int main() {
  int out[THREADS], *d_out;
#ifdef FIXED
  cudaDeviceSetLimit(cudaLimitStackSize, 24 * 1024);
#endif
  cudaMalloc(&d_out, sizeof out);
  walk_all<<<1, THREADS>>>(d_out, DEPTH, FAN);
  bool ok = cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int t = 0; ok && t < THREADS; ++t) ok = out[t] == walk(t, DEPTH, FAN);
  cudaFree(d_out);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
