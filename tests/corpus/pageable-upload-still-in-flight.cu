// expect: race
// from: ashalliants/ninfer-3090#44
// cudaMemcpy from pageable memory may return once the data is staged, so a kernel on a non-blocking stream can overtake a large upload.
#include <cuda_runtime.h>

#include <cstdio>
#include <vector>

constexpr int N = 1 << 19, TAIL = 128;

__global__ void sum_tail(const int* table, int* total) {
  atomicAdd(total, table[N - TAIL + threadIdx.x]);  // BUG
}

int main() {
  std::vector<int> table(N, 3);
  int total = 0, *d_table, *d_total;
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaMalloc(&d_table, N * sizeof(int));
  cudaMalloc(&d_total, sizeof total);
  cudaMemsetAsync(d_total, 0, sizeof total, stream);
  cudaMemcpy(d_table, table.data(), N * sizeof(int), cudaMemcpyHostToDevice);  // BUG
#ifdef FIXED
  cudaStreamSynchronize(cudaStreamLegacy);
#endif
  sum_tail<<<1, TAIL, 0, stream>>>(d_table, d_total);
  bool ok = cudaDeviceSynchronize() == cudaSuccess;
  cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost);
  ok &= total == 3 * TAIL;
  cudaStreamDestroy(stream);
  cudaFree(d_table);
  cudaFree(d_total);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
