// expect: out-of-bounds
// from: EricLBuehler/mistral.rs#1825
// A routing kernel keeps k weights in a local array of 16, so a larger k runs on into the thread's other local array.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int ROWS = 32, K = 20, EXPERTS = 32;
#ifdef FIXED
constexpr int MOST = EXPERTS;
#else
constexpr int MOST = 16;
#endif

__global__ void route(int k, int* out) {
  int weight[MOST], expert[EXPERTS], row = threadIdx.x, total = 0;
  for (int i = 0; i < k; ++i) expert[i] = (row + 7 * i) % EXPERTS;
  for (int i = 0; i < k; ++i) weight[i] = expert[i] + 1;               // BUG
  for (int i = 0; i < k; ++i) total += weight[i] * expert[k - 1 - i];  // BUG
  out[row] = total;
}

int main() {
  int out[ROWS], *d_out;
  cudaMalloc(&d_out, sizeof out);
  route<<<1, ROWS>>>(K, d_out);
  bool ok = cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int row = 0; row < ROWS; ++row) {
    int total = 0;
    for (int i = 0; i < K; ++i) total += ((row + 7 * i) % EXPERTS + 1) * ((row + 7 * (K - 1 - i)) % EXPERTS);
    ok &= out[row] == total;
  }
  cudaFree(d_out);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
