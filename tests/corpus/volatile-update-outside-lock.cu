// expect: race
// from: csl-iisc/ScoR
// Deposits to a volatile balance hold a lock, but the fee is taken without it, so an update can be lost.
// PTX counts volatile as relaxed and sees no race here; CUDA C++ does not count it as atomic.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int BLOCKS = 4;

struct Account {
  int busy;
  volatile int balance;
};

__device__ void enter(Account* account) {
  while (atomicExch(&account->busy, 1)) __nanosleep(20);
  __threadfence();
}

__device__ void leave(Account* account) {
  __threadfence();
  atomicExch(&account->busy, 0);
}

__global__ void settle(Account* account) {
  enter(account);
  account->balance = account->balance + 10;  // BUG
#ifndef FIXED
  leave(account);
#endif
  account->balance = account->balance - 1;  // BUG
#ifdef FIXED
  leave(account);
#endif
}

int main() {
  Account* account;
  cudaMalloc(&account, sizeof *account);
  cudaMemset(account, 0, sizeof *account);
  settle<<<BLOCKS, 1>>>(account);
  Account got;
  bool ok = cudaMemcpy(&got, account, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess && got.balance == 9 * BLOCKS;
  cudaFree(account);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
