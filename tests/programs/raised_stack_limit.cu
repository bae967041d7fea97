// A recursion that needs 48 KiB of stack, after cudaDeviceSetLimit has given each thread 64 KiB.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int DEPTH = 48, WORDS = 256;

__device__ __noinline__ int descend(int depth, const int* above) {
  int frame[WORDS];
  for (int i = 0; i < WORDS; ++i) frame[i] = above[i] + 1;
  return depth == 1 ? frame[0] : descend(depth - 1, frame) + frame[depth % WORDS];
}

__global__ void walk(const int* zeros, int depth, int* out) { *out = descend(depth, zeros); }

int main() {
  int got = 0, *zeros, *out;
  bool ok = cudaDeviceSetLimit(cudaLimitStackSize, 64 << 10) == cudaSuccess;
  cudaMalloc(&zeros, WORDS * sizeof(int));
  cudaMalloc(&out, sizeof(int));
  cudaMemset(zeros, 0, WORDS * sizeof(int));
  walk<<<1, 1>>>(zeros, DEPTH, out);
  ok &= cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess && got == DEPTH * (DEPTH + 1) / 2;
  cudaFree(zeros);
  cudaFree(out);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
