// expect: uninitialized
// from: meta-pytorch/torchcomms#1352
// Work slots are carved from raw pinned memory with no constructor, so the count of a slot that nobody filled is whatever was there.
#include <cuda_runtime.h>

#include <cstdio>
#include <new>

constexpr int SLOTS = 4, MOST = 8;
struct Slot {
  int count = 0, item[MOST];
};

__global__ void drain(const Slot* slots, int* total) {
  const Slot& slot = slots[blockIdx.x];
  if (int(threadIdx.x) < slot.count) atomicAdd(total, slot.item[threadIdx.x]);  // BUG
}

int main() {
  Slot* slots;
  int total = 0, *d_total;
  cudaHostAlloc(&slots, SLOTS * sizeof(Slot), cudaHostAllocMapped);
#ifdef FIXED
  for (int s = 0; s < SLOTS; ++s) new (slots + s) Slot;
#endif
  for (int s = 0; s < SLOTS - 1; ++s) {
    slots[s].count = 2;
    slots[s].item[0] = slots[s].item[1] = 5;
  }
  cudaMalloc(&d_total, sizeof total);
  cudaMemset(d_total, 0, sizeof total);
  drain<<<SLOTS, MOST>>>(slots, d_total);
  bool ok = cudaMemcpy(&total, d_total, sizeof total, cudaMemcpyDeviceToHost) == cudaSuccess;
  ok &= total == 10 * (SLOTS - 1);
  cudaFreeHost(slots);
  cudaFree(d_total);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
