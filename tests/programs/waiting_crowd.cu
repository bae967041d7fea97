// Hundreds of blocks queue at a ticket lock, and then all wait at one gate. The block that opens it counts while it
// waits for them, so it never parks, and must not keep a woken block from running.
#include <cstdio>

struct Shared {
  int tickets, serving, total, gate, passed, rounds;
};

__device__ int look(const int& word) { return *static_cast<const volatile int*>(&word); }

__global__ void crowd(Shared* shared) {
  const int others = static_cast<int>(gridDim.x) - 1;
  if (blockIdx.x == 0) {
    while (look(shared->serving) != others) continue;
    atomicExch(&shared->gate, 1);
    int rounds = 0;
    while (look(shared->passed) != others) ++rounds;
    shared->rounds = rounds;
    return;
  }
  const int ticket = atomicAdd(&shared->tickets, 1);
  while (look(shared->serving) != ticket) continue;
  __threadfence();
  shared->total += 1;
  __threadfence();
  atomicAdd(&shared->serving, 1);
  while (look(shared->gate) == 0) continue;
  atomicAdd(&shared->passed, 1);
}

int main() {
  constexpr int kBlocks = 300;
  Shared* shared = nullptr;
  cudaMalloc(&shared, sizeof(Shared));
  cudaMemset(shared, 0, sizeof(Shared));
  crowd<<<kBlocks, 1>>>(shared);
  Shared result{};
  cudaMemcpy(&result, shared, sizeof result, cudaMemcpyDeviceToHost);
  const bool ok = result.total == kBlocks - 1 && result.passed == kBlocks - 1;
  std::puts(ok ? "ok" : "wrong");
  return ok ? 0 : 1;
}
