// expect: race
// from: PTX ISA, cp.async: "src-size represents the size of the data in bytes to be copied from src to dst"
// A ragged tail is staged with a zero-filling cp.async while another warp is still writing it.
#include <cuda_runtime.h>

#include <cstdio>

__global__ void stage_tail(int* tail, int* out) {
  __shared__ __align__(16) int staged[4];
  if (threadIdx.x == 32) tail[0] = 7;  // BUG
#ifdef FIXED
  __syncthreads();
#endif
  if (threadIdx.x != 0) return;
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(staged));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, 8;"
               :
               : "r"(to), "l"(tail)
               : "memory");  // BUG
  asm volatile("cp.async.wait_all;"
               :
               :
               : "memory");
  *out = staged[0] + staged[3];
}

int main() {
  int got = 0, *tail, *out;
  cudaMalloc(&tail, 4 * sizeof(int));
  cudaMalloc(&out, sizeof(int));
  cudaMemset(tail, 0, 4 * sizeof(int));
  stage_tail<<<1, 64>>>(tail, out);
  bool ok = cudaMemcpy(&got, out, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess && got == 7;
  cudaFree(tail);
  cudaFree(out);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
