// flags: -gencode arch=compute_90a,code=[sm_90a,compute_90a]
// Multiplies 64x64 matrices in shared memory with wgmma: f16 and bf16, with no swizzle and the 128-byte one, and with
// either operand transposed or negated.
#include <type_traits>

#include "hopper.cuh"

constexpr int SIZE = 64;

// The byte offset of an element. `inner` is the contiguous index: K, or M or N in a transposed operand.
// With no swizzle the operand is made of core matrices of 8 rows by 16 bytes.
__device__ int place(int span, int outer, int inner) {
  if (span == 16) return outer / 8 * 1024 + inner / 8 * 128 + outer % 8 * 16 + inner % 8 * 2;
  return swizzled(outer * 128 + inner * 2, span);
}

// Describes the 16 values of K that begin at k.
__device__ uint64_t slice(const char* operand, int span, bool transposed, int k) {
  if (transposed) return descriptor(operand + k * 128, 1024, span == 16 ? 128 : 1024, span);
  return span == 16 ? descriptor(operand + k * 16, 128, 1024, span) : rows_of(span, operand + k * 2);
}

#define MULTIPLY(type)                                                                                          \
  asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32." type "." type " {" REGS32                          \
               "}, %32, %33, 1, %34, 1, "                                                                       \
               "%35, %36;"                                                                                      \
               : EACH16("+f", d, 0), EACH16("+f", d, 16)                                                        \
               : "l"(slice(left, SPAN, FLIP_A, k)), "l"(slice(right, SPAN, FLIP_B, k)), "n"(SIGN), "n"(FLIP_A), \
                 "n"(FLIP_B)                                                                                    \
               : "memory")

template <class T, int SPAN, int FLIP_A, int FLIP_B, int SIGN>
__global__ void multiply(const T* a, const T* b, float* c) {
  __shared__ alignas(1024) char left[SIZE * SIZE * 2], right[SIZE * SIZE * 2];
  for (int i = threadIdx.x; i < SIZE * SIZE; i += 128) {
    int row = i / SIZE, k = i % SIZE;
    *(T*)&left[FLIP_A ? place(SPAN, k, row) : place(SPAN, row, k)] = a[i];
    *(T*)&right[FLIP_B ? place(SPAN, k, row) : place(SPAN, row, k)] = b[i];
  }
  PROXY_FENCE();
  __syncthreads();
  float d[32];
#pragma unroll
  for (int i = 0; i < 32; i++) d[i] = c[acc_row(i) * SIZE + acc_col(i)];
  WGMMA_FENCE(d);
#pragma unroll
  for (int k = 0; k < SIZE; k += 16) {
    if constexpr (std::is_same_v<T, half>)
      MULTIPLY("f16");
    else
      MULTIPLY("bf16");
  }
  WGMMA_COMMIT();
  WGMMA_WAIT(0, d);
#pragma unroll
  for (int i = 0; i < 32; i++) c[acc_row(i) * SIZE + acc_col(i)] = d[i];
}

template <class T, int SPAN, int FLIP_A, int FLIP_B, int SIGN = 1>
bool check() {
  Buffer<T> a(SIZE * SIZE, small), b(SIZE * SIZE, [](int i) { return small(i + 5000); });
  Buffer<float> c(SIZE * SIZE, [](int i) { return i; });
  multiply<T, SPAN, FLIP_A, FLIP_B, SIGN><<<1, 128>>>(a.device, b.device, c.device);
  bool ok = c.holds([](int i) {
    int sum = 0;
    for (int k = 0; k < SIZE; k++) sum += small(i / SIZE * SIZE + k) * small(i % SIZE * SIZE + k + 5000);
    return i + SIGN * sum;
  });
  if (!ok) printf("differs: span %d, transposed %d %d, sign %d\n", SPAN, FLIP_A, FLIP_B, SIGN);
  return ok;
}

int main() {
  bool ok = check<half, 16, 0, 0>() & check<half, 128, 0, 0>();
  ok &= check<nv_bfloat16, 16, 0, 0>() & check<nv_bfloat16, 128, 0, 0, -1>();
  ok &= check<half, 16, 1, 0>() & check<nv_bfloat16, 16, 0, 1>();
  ok &= check<nv_bfloat16, 128, 1, 0>() & check<half, 128, 0, 1>() & check<half, 128, 1, 1, -1>();
  return verdict(ok);
}
