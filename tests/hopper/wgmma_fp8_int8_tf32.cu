// flags: -gencode arch=compute_90a,code=[sm_90a,compute_90a]
// 64x32 wgmma products of e4m3 by e5m2, of s8 by u8 with and without saturation, and of tf32, under three swizzles.
#include <cuda_fp8.h>

#include <algorithm>
#include <climits>

#include "hopper.cuh"

constexpr int M = 64, N = 32;
enum Kind { FP8,
            INT8,
            INT8_SATURATED,
            TF32 };

#define MULTIPLY(form, constraint, scales)                                                        \
  asm volatile("wgmma.mma_async.sync.aligned.m64n32" form " {" REGS16 "}, %16, %17, 1" scales ";" \
               : EACH16(constraint, d, 0)                                                         \
               : "l"(rows_of(SPAN, left + k)), "l"(rows_of(SPAN, right + k))                      \
               : "memory")

// Every form takes 32 bytes of K at a time.
template <Kind KIND, int SPAN, class Sum>
__global__ void multiply(const char* a, const char* b, Sum* c) {
  __shared__ alignas(1024) char left[M * SPAN], right[N * SPAN];
  for (int i = threadIdx.x * 16; i < M * SPAN; i += 128 * 16) *(int4*)&left[swizzled(i, SPAN)] = *(const int4*)&a[i];
  for (int i = threadIdx.x * 16; i < N * SPAN; i += 128 * 16) *(int4*)&right[swizzled(i, SPAN)] = *(const int4*)&b[i];
  PROXY_FENCE();
  __syncthreads();
  Sum d[16];
#pragma unroll
  for (int i = 0; i < 16; i++) d[i] = c[acc_row(i) * N + acc_col(i)];
  WGMMA_FENCE(d);
#pragma unroll
  for (int k = 0; k < SPAN; k += 32) {
    if constexpr (KIND == FP8) MULTIPLY("k32.f32.e4m3.e5m2", "+f", ", 1, 1");
    if constexpr (KIND == INT8) MULTIPLY("k32.s32.s8.u8", "+r", "");
    if constexpr (KIND == INT8_SATURATED) MULTIPLY("k32.satfinite.s32.s8.u8", "+r", "");
    if constexpr (KIND == TF32) MULTIPLY("k8.f32.tf32.tf32", "+f", ", 1, 1");
  }
  WGMMA_COMMIT();
  WGMMA_WAIT(0, d);
#pragma unroll
  for (int i = 0; i < 16; i++) c[acc_row(i) * N + acc_col(i)] = d[i];
}

template <Kind KIND, int SPAN, class A, class B, class Sum>
bool check(int scale, int offset, int start) {
  constexpr int K = SPAN / sizeof(A);
  auto left = [&](int i) { return small(i) * scale; };
  auto right = [&](int i) { return small(i + 5000) * scale + offset; };
  Buffer<A> a(M * K, left);
  Buffer<B> b(N * K, right);
  Buffer<Sum> c(M * N, [&](int) { return start; });
  multiply<KIND, SPAN><<<1, 128>>>((const char*)a.device, (const char*)b.device, c.device);
  bool ok = c.holds([&](int i) {
    long long sum = start;
    for (int k = 0; k < K; k++) sum += left(i / N * K + k) * right(i % N * K + k);
    return KIND == INT8_SATURATED ? std::min<long long>(sum, INT_MAX) : sum;
  });
  if (!ok) printf("differs: kind %d\n", KIND);
  return ok;
}

int main() {
  bool ok = check<FP8, 128, __nv_fp8_e4m3, __nv_fp8_e5m2, float>(1, 0, 3);
  ok &= check<INT8, 64, int8_t, uint8_t, uint32_t>(31, 128, INT_MAX - 1000);
  ok &= check<INT8_SATURATED, 32, int8_t, uint8_t, uint32_t>(31, 128, INT_MAX - 1000);
  ok &= check<TF32, 128, float, float, float>(31, 5, -7);
  return verdict(ok);
}
