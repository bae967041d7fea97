// Small faults for the programs of each test framework.
#pragma once

static __global__ void race(int* word) { *word = static_cast<int>(blockIdx.x) + 1; }
static __global__ void overrun(int* word) { word[1] = 1; }

static __global__ void increment(int* word, bool in_two_steps) {
  const int seen = atomicAdd(word, in_two_steps ? 0 : 1);
  if (in_two_steps) atomicExch(word, seen + 1);
}

inline int* zeroed_word() {
  int* word = nullptr;
  cudaMalloc(&word, sizeof(int));
  cudaMemset(word, 0, sizeof(int));
  return word;
}

inline cudaError_t run_race() {
  race<<<2, 1>>>(zeroed_word());
  return cudaDeviceSynchronize();
}

inline void launch_overrun() { overrun<<<1, 1>>>(zeroed_word()); }

inline int count_with_two_blocks(bool in_two_steps) {
  int* word = zeroed_word();
  increment<<<2, 1>>>(word, in_two_steps);
  int count = -1;
  cudaMemcpy(&count, word, sizeof count, cudaMemcpyDeviceToHost);
  return count;
}
