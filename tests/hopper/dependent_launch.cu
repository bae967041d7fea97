// A chain of kernels under programmatic dependent launch. Before its wait each reads only what no kernel writes. After
// it, each reads the results of the two kernels before it and overwrites what the last one read.
#include "hopper.cuh"

constexpr int BLOCKS = 4, THREADS = 64, N = BLOCKS * THREADS, LAYERS = 7;
enum Trigger { AT_START,
               BEFORE_STORE,
               NEVER };

__global__ void layer(const int* weights, const int* older, const int* old, int* out, Trigger trigger) {
  __shared__ int staged[THREADS];
  int i = blockIdx.x * THREADS + threadIdx.x;
  if (trigger == AT_START) cudaTriggerProgrammaticLaunchCompletion();
  staged[threadIdx.x] = weights[i];
  __syncthreads();
  cudaGridDependencySynchronize();
  int value = old[N - 1 - i] * staged[THREADS - 1 - threadIdx.x] + older[(i + THREADS) % N];
  if (trigger == BEFORE_STORE) cudaTriggerProgrammaticLaunchCompletion();
  out[i] = value;  // The next kernel's wait is for the end of this one, and not for its trigger.
}

int main() {
  Buffer<int> weights(LAYERS * N, small), state(3 * N, [](int i) { return i % 50; });
  std::vector<int> want = state.host;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaLaunchAttribute overlap{cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{BLOCKS, THREADS, 0, stream, &overlap, 1};
  const Trigger triggers[LAYERS] = {AT_START, AT_START, AT_START, BEFORE_STORE, NEVER, AT_START, BEFORE_STORE};
  for (int n = 0; n < LAYERS; n++) {
    int older = n % 3 * N, old = (n + 1) % 3 * N, out = (n + 2) % 3 * N;
    cudaLaunchKernelEx(&config, layer, weights.device + n * N, state.device + older, state.device + old,
                       state.device + out, triggers[n]);
    for (int i = 0; i < N; i++)
      want[out + i] = want[old + N - 1 - i] * small(n * N + (i ^ (THREADS - 1))) + want[older + (i + THREADS) % N];
  }
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  return verdict(state.holds([&](int i) { return want[i]; }));
}
