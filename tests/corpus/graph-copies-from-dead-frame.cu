// expect: use-after-free
// from: PaddlePaddle/Paddle#78568
// A captured upload keeps the address of a local array of segment bounds, whose function has returned when the graph is launched.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int SEGMENTS = 8;

__global__ void lengths(const unsigned* bounds, unsigned* out) {
  out[threadIdx.x] = bounds[threadIdx.x + 1] - bounds[threadIdx.x];
}

__attribute__((noinline)) cudaGraph_t record(unsigned* d_bounds, unsigned* d_out, cudaStream_t stream) {
#ifdef FIXED
  static
#endif
      unsigned bounds[SEGMENTS + 1];
  for (int s = 0; s <= SEGMENTS; ++s) bounds[s] = 5 * s;
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
  cudaMemcpyAsync(d_bounds, bounds, sizeof bounds, cudaMemcpyHostToDevice, stream);  // BUG
  lengths<<<1, SEGMENTS, 0, stream>>>(d_bounds, d_out);
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

int main() {
  unsigned out[SEGMENTS], *d_bounds, *d_out;
  cudaStream_t stream;
  cudaGraphExec_t exec;
  cudaStreamCreate(&stream);
  cudaMalloc(&d_bounds, (SEGMENTS + 1) * sizeof(unsigned));
  cudaMalloc(&d_out, sizeof out);
  cudaGraph_t graph = record(d_bounds, d_out, stream);
  bool ok = cudaGraphInstantiate(&exec, graph) == cudaSuccess;
  ok = ok && cudaGraphLaunch(exec, stream) == cudaSuccess;  // BUG
  ok &= cudaMemcpy(out, d_out, sizeof out, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (unsigned length : out) ok &= length == 5;
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
  cudaFree(d_bounds);
  cudaFree(d_out);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
