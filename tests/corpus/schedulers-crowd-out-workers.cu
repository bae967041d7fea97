// expect: hang
// from: mirage-project/mirage#761
// Workers that need a whole multiprocessor each and small scheduler blocks start on two streams and wait for each other; if the schedulers are placed first, some workers never start.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int SPARE = 4, SCHEDULERS = 16;
struct State {
  int workers_up, tasks, done, gave_up;
};

__device__ void wait_for(State* s, int* counter, int value) {
#ifdef BOUNDED
  int spins = 0;
#endif
  while (atomicAdd(counter, 0) < value) {  // BUG
#ifdef BOUNDED
    if (++spins > 200000) {
      atomicExch(&s->gave_up, 1);
      return;
    }
#endif
  }
}

__device__ void work(State* s) {
  atomicAdd(&s->workers_up, 1);
  wait_for(s, &s->tasks, SCHEDULERS);  // BUG
  atomicAdd(&s->done, 1);
}

__device__ void schedule(State* s, int workers) {
  wait_for(s, &s->workers_up, workers);  // BUG
  atomicAdd(&s->tasks, 1);
}

// Blocks below `workers` work, and the rest schedule with `each` threads apiece.
__global__ void run(State* s, int first, int workers, int each) {
  if (first + blockIdx.x >= workers) {
    if (threadIdx.x < each) schedule(s, workers);
  } else if (threadIdx.x == 0) {
    work(s);
  }
}

int main() {
  State h, *d;
  int multiprocessors = 0, bytes = 0;
  cudaStream_t streams[2];
  for (auto& stream : streams) cudaStreamCreate(&stream);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
  cudaFuncSetAttribute(run, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  int workers = multiprocessors - SPARE;
  cudaMalloc(&d, sizeof h);
  cudaMemset(d, 0, sizeof h);
#ifdef FIXED
  int first = 0, each = SCHEDULERS / SPARE;
  void* arguments[] = {&d, &first, &workers, &each};
  cudaLaunchCooperativeKernel((void*)run, multiprocessors, 32, arguments, bytes, streams[0]);
#else
  run<<<SCHEDULERS, 32, 1024, streams[0]>>>(d, workers, workers, 1);
  run<<<workers, 32, bytes, streams[1]>>>(d, 0, workers, 0);
#endif
  bool ok = cudaMemcpy(&h, d, sizeof h, cudaMemcpyDeviceToHost) == cudaSuccess && !h.gave_up && h.done == workers;
  for (auto& stream : streams) cudaStreamDestroy(stream);
  cudaFree(d);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
