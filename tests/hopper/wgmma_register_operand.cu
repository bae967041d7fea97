// flags: -gencode arch=compute_90a,code=[sm_90a,compute_90a]
// wgmma with A in registers, loaded by ldmatrix. Two groups are in flight: one with f32 accumulators, which is read
// while the other, narrower and with f16 accumulators, may still be running.
#include "hopper.cuh"

constexpr int M = 64, N = 64, K = 32, NARROW = 16;

__global__ void multiply(const half* a, const half* b, float* wide, half* narrow) {
  __shared__ alignas(16) half left[M][K];
  __shared__ alignas(1024) half right[N * K];
  for (int i = threadIdx.x; i < M * K; i += 128) left[i / K][i % K] = a[i];
  for (int i = threadIdx.x; i < N * K; i += 128) right[swizzled(2 * i, 64) / 2] = b[i];
  PROXY_FENCE();
  __syncthreads();
  uint32_t x[2][4], packed[4] = {};
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
#pragma unroll
  for (int s = 0; s < 2; s++) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : EACH4("=r", x[s], 0)
                 : "r"(smem(&left[warp * 16 + lane % 16][s * 16 + lane / 16 * 8]))
                 : "memory");
  }
  float d[32];
  for (float& value : d) value = nanf("");  // The first step does not add, so these must not show.
  pin(packed);
  WGMMA_FENCE(d);
#pragma unroll
  for (int s = 0; s < 2; s++) WGMMA_RS("f16", d, x[s], rows_of(64, right + s * 16), s > 0, 0);
  WGMMA_COMMIT();
#pragma unroll
  for (int s = 0; s < 2; s++) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n16k16.f16.f16.f16 {%0,%1,%2,%3}, {%4,%5,%6,%7}, %8, 1, 1, -1, 0;"
                 : EACH4("+r", packed, 0)
                 : EACH4("r", x[s], 0), "l"(rows_of(64, right + 8 * K + s * 16))
                 : "memory");
  }
  WGMMA_COMMIT();
  WGMMA_WAIT(1, d);
#pragma unroll
  for (int i = 0; i < 32; i++) wide[acc_row(i) * N + acc_col(i)] = d[i];
  WGMMA_WAIT(0, packed);
#pragma unroll
  for (int i = 0; i < 4; i++) *(uint32_t*)&narrow[acc_row(2 * i) * NARROW + acc_col(2 * i)] = packed[i];
}

int main() {
  Buffer<half> a(M * K, small), b(N * K, [](int i) { return small(i + 5000); }), narrow(M * NARROW);
  Buffer<float> wide(M * N);
  multiply<<<1, 128>>>(a.device, b.device, wide.device, narrow.device);
  auto product = [](int m, int n) {
    int sum = 0;
    for (int k = 0; k < K; k++) sum += small(m * K + k) * small(n * K + k + 5000);
    return sum;
  };
  return verdict(wide.holds([&](int i) { return product(i / N, i % N); }) &&
                 narrow.holds([&](int i) { return -product(i / NARROW, 8 + i % NARROW); }));
}
