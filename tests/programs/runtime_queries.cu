// Queries that need no feature beyond managed memory, pools and graphs.
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>

__global__ void mark(int* value) { *value = 1; }

int main() {
  int *value, read_mostly = -1;
  bool ok = cudaMallocManaged(&value, sizeof(int)) == cudaSuccess;
  mark<<<1, 1>>>(value);
  ok &= cudaDeviceSynchronize() == cudaSuccess && *value == 1;
  ok &= cudaMemRangeGetAttribute(&read_mostly, sizeof read_mostly, cudaMemRangeAttributeReadMostly, value,
                                 sizeof(int)) == cudaSuccess;
  ok &= read_mostly == 0;

  uint64_t used = 1;
  ok &= cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &used) == cudaSuccess && used == 0;

  cudaGraph_t graph;
  ok &= cudaGraphCreate(&graph, 0) == cudaSuccess && cudaGraphDebugDotPrint(graph, "/dev/null", 0) == cudaSuccess;
  cudaGraphDestroy(graph);

  void* function = nullptr;
  ok &= cudaGetDriverEntryPointByVersion("cuDeviceGetCount", &function, 12000, cudaEnableDefault) == cudaSuccess;
  ok &= function != nullptr;

  cudaFree(value);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
