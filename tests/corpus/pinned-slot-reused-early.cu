// expect: race
// from: NVIDIA/cudf#22284
// A helper refills its pinned staging slot for the next call while the upload queued by the last call may not have read it yet.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int N = 96, SPANS = 3;
struct Span {
  int first, count;
};

__global__ void sum_span(const Span* span, int* total) {
  if (threadIdx.x < span->count) atomicAdd(total, span->first + int(threadIdx.x));
}

void upload(Span* device, Span* slot, Span span, cudaStream_t stream) {
  *slot = span;                                                                // BUG
  cudaMemcpyAsync(device, slot, sizeof span, cudaMemcpyHostToDevice, stream);  // BUG
#ifdef FIXED
  cudaStreamSynchronize(stream);
#endif
}

int main() {
  Span *slot, *d_spans;
  int total = 0, *d_total;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaMallocHost(&slot, sizeof *slot);
  cudaMalloc(&d_spans, SPANS * sizeof *d_spans);
  cudaMalloc(&d_total, sizeof total);
  cudaMemsetAsync(d_total, 0, sizeof total, stream);
  for (int s = 0; s < SPANS; ++s) {
    upload(d_spans + s, slot, {s * N / SPANS, N / SPANS}, stream);  // BUG
    sum_span<<<1, N, 0, stream>>>(d_spans + s, d_total);
  }
  bool ok = cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost) == cudaSuccess && total == N * (N - 1) / 2;
  cudaStreamDestroy(stream);
  cudaFreeHost(slot);
  cudaFree(d_spans);
  cudaFree(d_total);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
