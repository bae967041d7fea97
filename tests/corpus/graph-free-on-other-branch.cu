// expect: use-after-free | race
// from: NVIDIA/warp#1418
// A captured free of scratch memory follows the main branch of the graph, not the forked branch whose kernels use it.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int N = 64;

__global__ void fill(int* scratch) {
  scratch[threadIdx.x] = threadIdx.x;  // BUG
}

__global__ void add_up(const int* scratch, int* total) {
  atomicAdd(total, scratch[threadIdx.x]);  // BUG
}

int main() {
  int total = 0, *d_total, *scratch;
  cudaStream_t trunk, branch;
  cudaEvent_t forked, joined;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamCreate(&trunk);
  cudaStreamCreate(&branch);
  cudaEventCreateWithFlags(&forked, cudaEventDisableTiming);
  cudaEventCreateWithFlags(&joined, cudaEventDisableTiming);
  cudaMalloc(&d_total, sizeof total);
  cudaMemsetAsync(d_total, 0, sizeof total, trunk);
  cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&scratch, N * sizeof(int), trunk);
  cudaEventRecord(forked, trunk);
  cudaStreamWaitEvent(branch, forked);
  fill<<<1, N, 0, branch>>>(scratch);
  add_up<<<1, N, 0, branch>>>(scratch, d_total);
#ifdef FIXED
  cudaFreeAsync(scratch, branch);
#else
  cudaFreeAsync(scratch, trunk);  // BUG
#endif
  cudaEventRecord(joined, branch);
  cudaStreamWaitEvent(trunk, joined);
  bool ok = cudaStreamEndCapture(trunk, &graph) == cudaSuccess && cudaGraphInstantiate(&exec, graph) == cudaSuccess;
  for (int replay = 0; ok && replay < 2; ++replay) ok = cudaGraphLaunch(exec, trunk) == cudaSuccess;
  ok &= cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost) == cudaSuccess && total == N * (N - 1);
  cudaGraphExecDestroy(exec);
  cudaGraphDestroy(graph);
  cudaEventDestroy(forked);
  cudaEventDestroy(joined);
  cudaStreamDestroy(trunk);
  cudaStreamDestroy(branch);
  cudaFree(d_total);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
