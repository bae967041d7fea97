// Takes minima with cuda::atomic_ref<int8_t>, which libcu++ widens to 32 bits, in five bytes with and without unwritten
// padding. from: NVIDIA/cccl#6430
#include <cstdint>
#include <cstdio>
#include <cuda/atomic>

constexpr int GROUPS = 5, THREADS = 60;

__global__ void group_minima(int8_t* least) {
  cuda::atomic_ref<int8_t, cuda::thread_scope_device> mine(least[threadIdx.x % GROUPS]);
  mine.fetch_min(int8_t(threadIdx.x + 1), cuda::memory_order_relaxed);
}

int main() {
  bool ok = true;
  for (int padding : {3, 0}) {
    int8_t least[GROUPS], *d_least;
    cudaMalloc(&d_least, sizeof least + padding);
    cudaMemset(d_least, 127, sizeof least);
    group_minima<<<1, THREADS>>>(d_least);
    ok &= cudaMemcpy(least, d_least, sizeof least, cudaMemcpyDeviceToHost) == cudaSuccess;
    for (int g = 0; ok && g < GROUPS; ++g) ok = least[g] == g + 1;
    cudaFree(d_least);
  }
  puts(ok ? "ok" : "wrong");
  return !ok;
}
