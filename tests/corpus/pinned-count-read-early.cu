// expect: race
// from: votca/xtp#391
// The host reads a pinned count that an asynchronous copy has yet to deliver, and so keeps the last round's value.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int N = 128;

__global__ void count_multiples(int step, int* count) {
  int found = __syncthreads_count(threadIdx.x % step == 0);
  if (threadIdx.x == 0) *count = found;
}

int main() {
  int *count, *d_count, total = 0;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMallocHost(&count, sizeof *count);
  cudaMalloc(&d_count, sizeof *count);
  *count = 0;
  for (int step = 2; step <= 8; step *= 2) {
    count_multiples<<<1, N, 0, stream>>>(step, d_count);
    cudaMemcpyAsync(count, d_count, sizeof *count, cudaMemcpyDeviceToHost, stream);  // BUG
#ifdef FIXED
    cudaStreamSynchronize(stream);
#endif
    total += *count;  // BUG
  }
  bool ok = cudaStreamSynchronize(stream) == cudaSuccess && total == N / 2 + N / 4 + N / 8;
  cudaStreamDestroy(stream);
  cudaFreeHost(count);
  cudaFree(d_count);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
