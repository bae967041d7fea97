// expect: use-after-free | race | out-of-bounds
// from: rapidsai/rmm#2156
// An allocator promises memory that any stream may use at once, but only queues cudaMallocAsync on a stream of its own.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int N = 64;

__global__ void squares(int* out) {
  out[threadIdx.x] = threadIdx.x * threadIdx.x;  // BUG
}

int* allocate_now(size_t bytes, cudaStream_t own) {
  int* block = nullptr;
  cudaMallocAsync(&block, bytes, own);  // BUG
#ifdef FIXED
  cudaStreamSynchronize(own);
#endif
  return block;
}

int main() {
  int out[N];
  cudaStream_t own, user;
  cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&user, cudaStreamNonBlocking);
  int* d_out = allocate_now(sizeof out, own);
  squares<<<1, N, 0, user>>>(d_out);                                      // BUG
  cudaMemcpyAsync(out, d_out, sizeof out, cudaMemcpyDeviceToHost, user);  // BUG
  cudaFreeAsync(d_out, user);                                             // BUG
  bool ok = cudaDeviceSynchronize() == cudaSuccess;
  for (int i = 0; ok && i < N; ++i) ok = out[i] == i * i;
  cudaStreamDestroy(own);
  cudaStreamDestroy(user);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
