// expect: race
// from: NVIDIA/cccl#5456
// A kernel under programmatic dependent launch reads its partition, which the kernel before it writes, ahead of its wait.
#include "hopper.cuh"

constexpr int TILES = 4, THREADS = 64, KEYS = 1000;

// Finds the first key of at least 500 times the tile's number.
__global__ void partition(const int* keys, int* starts) {
  cudaTriggerProgrammaticLaunchCompletion();
  int low = 0, high = KEYS, bound = 500 * threadIdx.x;
  while (low < high) {
    int middle = (low + high) / 2;
    if (keys[middle] < bound)
      low = middle + 1;
    else
      high = middle;
  }
  starts[threadIdx.x] = low;  // BUG
}

__global__ void gather(const int* keys, const int* starts, int* out) {
#ifdef FIXED
  cudaGridDependencySynchronize();
#endif
  int start = starts[blockIdx.x];  // BUG
  cudaGridDependencySynchronize();
  out[blockIdx.x * THREADS + threadIdx.x] = keys[start + threadIdx.x];
}

int main() {
  Buffer<int> keys(KEYS, [](int i) { return 2 * i; }), starts(TILES), out(TILES * THREADS);
  cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{TILES, THREADS, 0, cudaStreamPerThread, &overlap, 1};
  partition<<<1, TILES, 0, cudaStreamPerThread>>>(keys.device, starts.device);
  cudaLaunchKernelEx(&config, gather, keys.device, starts.device, out.device);
  cudaStreamSynchronize(cudaStreamPerThread);
  return verdict(out.holds([](int i) { return i / THREADS * 500 + i % THREADS * 2; }));
}
