// expect: race
// from: deepseek-ai/DeepEP#136
// A consumer acquires a ring slot properly but reads it with __ldg, whose cache is not kept coherent with stores of the same kernel.
#include <cstdio>
#include <cuda/atomic>

constexpr int MESSAGES = 4;
struct Ring {
  int sent, taken, gave_up, total;
};
using Counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

__device__ void wait_for(Ring* ring, int& counter, int value) {
#ifdef BOUNDED
  int spins = 0;
#endif
  while (Counter(counter).load(cuda::memory_order_acquire) < value) {
#ifdef BOUNDED
    if (++spins > 200000) {
      atomicExch(&ring->gave_up, 1);
      return;
    }
#endif
  }
}

__global__ void relay(Ring* ring, int* slots, int capacity) {
  for (int m = 0; m < MESSAGES; ++m) {
    if (blockIdx.x == 0) {
      wait_for(ring, ring->taken, m + 1 - capacity);
      slots[m % capacity] = 1 << m;  // BUG
      Counter(ring->sent).store(m + 1, cuda::memory_order_release);
    } else {
      wait_for(ring, ring->sent, m + 1);
#ifdef FIXED
      ring->total += slots[m % capacity];
#else
      ring->total += __ldg(&slots[m % capacity]);  // BUG
#endif
      Counter(ring->taken).store(m + 1, cuda::memory_order_release);
    }
  }
}

int main() {
  Ring ring, *d_ring;
  int* d_slots;
  cudaMalloc(&d_ring, sizeof ring);
  cudaMalloc(&d_slots, 2 * sizeof(int));
  cudaMemset(d_ring, 0, sizeof ring);
  cudaMemset(d_slots, 0, 2 * sizeof(int));
  relay<<<2, 1>>>(d_ring, d_slots, 2);
  bool ok = cudaMemcpy(&ring, d_ring, sizeof ring, cudaMemcpyDeviceToHost) == cudaSuccess;
  ok &= !ring.gave_up && ring.total == (1 << MESSAGES) - 1;
  cudaFree(d_ring);
  cudaFree(d_slots);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
