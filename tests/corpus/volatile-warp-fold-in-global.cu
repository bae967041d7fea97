// expect: warp-sync | race
// from: csl-iisc/ScoR
// One warp folds its votes through volatile global scratch with nothing between the steps, so it assumes lockstep.
#include <cuda_runtime.h>

#include <cstdio>

constexpr int LANES = 32;

__global__ void fold(volatile unsigned* scratch, unsigned* out) {
  int lane = threadIdx.x;
  unsigned votes = 1u << lane;
  scratch[lane] = votes;
  __syncwarp();
  for (int width = LANES / 2; width > 0; width /= 2) {
    if (lane < width) {
      votes |= scratch[lane + width];  // BUG
      scratch[lane] = votes;           // BUG
    }
#ifdef FIXED
    __syncwarp();
#endif
  }
  if (lane == 0) *out = votes;
}

int main() {
  unsigned got = 0, *scratch;
  cudaMalloc(&scratch, (LANES + 1) * sizeof(unsigned));
  fold<<<1, LANES>>>(scratch, scratch + LANES);
  bool ok = cudaMemcpy(&got, scratch + LANES, sizeof got, cudaMemcpyDeviceToHost) == cudaSuccess && got == ~0u;
  cudaFree(scratch);
  puts(ok ? "ok" : "wrong");
  return !ok;
}
