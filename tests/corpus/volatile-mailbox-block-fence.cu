// expect: race
// from: csl-iisc/ScoR
// A volatile mailbox goes to another block behind a fence of block scope, so the reader may get the old letter.
// PTX counts volatile as relaxed and sees no race here; CUDA C++ does not count it as atomic.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int WORDS = 8;

__global__ void post(volatile int* mailbox, int* posted, int* received) {
  if (blockIdx.x == 0) {
    for (int i = 0; i < WORDS; ++i) mailbox[i] = 100 + i;  // BUG
#ifdef FIXED
    __threadfence();
#else
    __threadfence_block();
#endif
    atomicAdd(posted, 1);
    return;
  }
  while (atomicOr(posted, 0) == 0) __nanosleep(20);
  __threadfence();
  for (int i = 0; i < WORDS; ++i) received[i] = mailbox[i];  // BUG
}

int main() {
  int* words;
  cudaMalloc(&words, (2 * WORDS + 1) * sizeof(int));
  cudaMemset(words, 0, (2 * WORDS + 1) * sizeof(int));
  post<<<2, 1>>>(words, words + 2 * WORDS, words + WORDS);
  int got[WORDS];
  bool ok = cudaMemcpy(got, words + WORDS, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess;
  for (int i = 0; i < WORDS; ++i) ok = ok && got[i] == 100 + i;
  cudaFree(words);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
