// Builds an atomic product from atomicCAS as the CUDA guide builds its double atomicAdd: a plain load gives the first
// guess. from: rusty1s/pytorch_scatter#353
#include <cuda_runtime.h>

#include <cstdio>

constexpr int BLOCKS = 3, THREADS = 8;

__device__ void multiply(double* target, double factor) {
  auto* bits = reinterpret_cast<unsigned long long*>(target);
  for (unsigned long long guess = *bits;;) {
    unsigned long long found = atomicCAS(bits, guess, __double_as_longlong(__longlong_as_double(guess) * factor));
    if (found == guess) return;
    guess = found;
  }
}

__global__ void double_each(double* product) { multiply(product, 2.0); }

int main() {
  double product = 1, *d_product;
  cudaMalloc(&d_product, sizeof product);
  cudaMemcpy(d_product, &product, sizeof product, cudaMemcpyHostToDevice);
  double_each<<<BLOCKS, THREADS>>>(d_product);
  bool ok = cudaMemcpy(&product, d_product, sizeof product, cudaMemcpyDeviceToHost) == cudaSuccess;
  ok &= product == 1 << BLOCKS * THREADS;
  cudaFree(d_product);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
