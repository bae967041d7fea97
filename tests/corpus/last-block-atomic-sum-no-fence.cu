// expect: race | wrong-result
// from: PTX ISA 8.8 "Release and Acquire Patterns" and 8.10.6 "Causality"
// Each block adds to a total and takes a ticket, with no fence between. The last block collects the total with an
// exchange, which may come before another block's addition: relaxed atomics on two locations are not ordered.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int BLOCKS = 16;

__device__ int running, tickets, result;

__global__ void total() {
  atomicAdd(&running, blockIdx.x + 1);  // BUG
#ifdef FIXED
  __threadfence();
#endif
  if (atomicAdd(&tickets, 1) != BLOCKS - 1) return;
#ifdef FIXED
  __threadfence();
#endif
  result = atomicExch(&running, 0);  // BUG
}

int main() {
  int got = 0;
  total<<<BLOCKS, 1>>>();
  bool ok = cudaMemcpyFromSymbol(&got, result, sizeof got) == cudaSuccess && got == BLOCKS * (BLOCKS + 1) / 2;
  puts(ok ? "ok" : "wrong");
  return !ok;
}
