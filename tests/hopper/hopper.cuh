// PTX wrappers and host code. Instructions are macros, so that a report names the program's line and not this file.
#pragma once
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstdio>
#include <vector>

#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ \
                                    : "memory")
#define PTX_U32(text, ...) ({ uint32_t r_; asm volatile(text : "=r"(r_) : __VA_ARGS__ : "memory"); r_; })
#define PROXY_FENCE() PTX("fence.proxy.async.shared::cta;")
#define CLUSTER_SYNC() PTX("barrier.cluster.arrive; barrier.cluster.wait;")
__device__ inline uint32_t smem(const void* p) { return __cvta_generic_to_shared(p); }
__device__ inline int cluster_rank() { return PTX_U32("mov.u32 %0, %%cluster_ctarank;"); }
__device__ inline uint32_t in_block(int rank, const void* p) {
  return PTX_U32("mapa.shared::cluster.u32 %0, %1, %2;", "r"(smem(p)), "r"(rank));
}

// mbarriers. With -DBOUNDED a wait gives up after about a quarter of a second, and the program then prints "wrong".
#ifdef BOUNDED
__device__ volatile int gave_up;
#define SPIN_UNTIL(done)                          \
  for (auto t_ = clock64(); !(done) && !gave_up;) \
    if (clock64() - t_ > 500000000) gave_up = 1
#else
#define SPIN_UNTIL(done) while (!(done))
#endif
#define MBAR_INIT(bar, count) PTX("mbarrier.init.shared::cta.b64 [%0], %1;", "r"(smem(bar)), "r"(count))
#define MBAR_INIT_FENCE() PTX("fence.mbarrier_init.release.cluster;")
#define MBAR_ARRIVE(bar) PTX("mbarrier.arrive.shared::cta.b64 _, [%0];", "r"(smem(bar)))
#define MBAR_ARRIVE_IN(rank, bar) \
  PTX("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];", "r"(in_block(rank, bar)))
#define MBAR_EXPECT(bar, bytes) \
  PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;", "r"(smem(bar)), "r"(int(bytes)))
#define MBAR_TRY(order, bar, parity)                                                                                \
  PTX_U32("{ .reg .pred p; mbarrier.try_wait.parity" order ".shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }", \
          "r"(smem(bar)), "r"(parity))
#define MBAR_WAIT(bar, parity)             \
  do {                                     \
    SPIN_UNTIL(MBAR_TRY("", bar, parity)); \
  } while (0)
#define MBAR_WAIT_CLUSTER(bar, parity)                     \
  do {                                                     \
    SPIN_UNTIL(MBAR_TRY(".acquire.cluster", bar, parity)); \
  } while (0)

// Two-dimensional TMA. x counts elements along a row and y counts rows.
#define TO_SHARED ".shared::cluster.global.mbarrier::complete_tx::bytes"
#define TMA_LOAD(to, map, x, y, bar) PTX("cp.async.bulk.tensor.2d" TO_SHARED " [%0], [%1, {%2, %3}], [%4];", \
                                         "r"(smem(to)), "l"(map), "r"(x), "r"(y), "r"(smem(bar)))
#define TMA_MULTICAST(to, map, x, y, bar, mask)                                                  \
  PTX("cp.async.bulk.tensor.2d" TO_SHARED ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;", \
      "r"(smem(to)), "l"(map), "r"(x), "r"(y), "r"(smem(bar)), "h"(uint16_t(mask)))
#define TMA_STORE(map, x, y, from) PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];", \
                                       "l"(map), "r"(x), "r"(y), "r"(smem(from)))
#define BULK_COMMIT() PTX("cp.async.bulk.commit_group;")
#define BULK_WAIT(pending) PTX("cp.async.bulk.wait_group " #pending ";")
#define BULK_WAIT_READ(pending) PTX("cp.async.bulk.wait_group.read " #pending ";")

// Where a byte offset lands under a swizzle of 32, 64 or 128 bytes. A span of 16 means none.
__host__ __device__ inline int swizzled(int offset, int span) { return offset ^ (offset / 128 % (span / 16) * 16); }
__device__ inline uint64_t descriptor(const void* start, uint64_t leading, uint64_t stride, int span) {
  uint64_t mode = span == 128 ? 1 : span == 64 ? 2
                                : span == 32   ? 3
                                               : 0;
  return (smem(start) & 0x3ffff) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | mode << 62;
}
// A swizzled operand whose rows run along K and are one span long, as TMA lays them out.
__device__ inline uint64_t rows_of(int span, const void* start) { return descriptor(start, 16, 8 * span, span); }
__device__ inline int acc_row(int i) { return threadIdx.x % 128 / 32 * 16 + threadIdx.x % 32 / 4 + i / 2 % 2 * 8; }
__device__ inline int acc_col(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

// Keeps the compiler from moving uses of these registers past this point. It emits no instruction.
template <int N>
__device__ void pin(float (&d)[N]) {
  for (float& x : d) asm volatile(""
                                  : "+f"(x)::"memory");
}
template <int N>
__device__ void pin(uint32_t (&d)[N]) {
  for (uint32_t& x : d) asm volatile(""
                                     : "+r"(x)::"memory");
}
#define WGMMA_FENCE(d)                \
  do {                                \
    pin(d);                           \
    PTX("wgmma.fence.sync.aligned;"); \
  } while (0)
#define WGMMA_COMMIT() PTX("wgmma.commit_group.sync.aligned;")
#define WGMMA_WAIT(pending, d)                          \
  do {                                                  \
    PTX("wgmma.wait_group.sync.aligned " #pending ";"); \
    pin(d);                                             \
  } while (0)
#define EACH4(c, d, i) c((d)[i]), c((d)[(i) + 1]), c((d)[(i) + 2]), c((d)[(i) + 3])
#define EACH16(c, d, i) EACH4(c, d, i), EACH4(c, d, (i) + 4), EACH4(c, d, (i) + 8), EACH4(c, d, (i) + 12)
#define REGS16 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15"
#define REGS32 REGS16 ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
// d (64x64, float[32]) = a * b, plus d if `add`. a is a descriptor for WGMMA, and four registers for WGMMA_RS.
#define WGMMA(type, d, a, b, add)                                                                                 \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %34, 0; wgmma.mma_async.sync.aligned.m64n64k16.f32." type "." type \
               " {" REGS32 "}, %32, %33, p, 1, 1, 0, 0; }"                                                        \
               : EACH16("+f", d, 0), EACH16("+f", d, 16)                                                          \
               : "l"(a), "l"(b), "r"(int(add))                                                                    \
               : "memory")
#define WGMMA_RS(type, d, a, b, add, transpose_b)                                                                 \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %37, 0; wgmma.mma_async.sync.aligned.m64n64k16.f32." type "." type \
               " {" REGS32 "}, {%32,%33,%34,%35}, %36, p, 1, 1, " #transpose_b "; }"                              \
               : EACH16("+f", d, 0), EACH16("+f", d, 16)                                                          \
               : EACH4("r", a, 0), "l"(b), "r"(int(add))                                                          \
               : "memory")

// A scattered integer from -4 to 4, so that products and sums are exact in every type.
__host__ __device__ inline int small(unsigned i) { return int((i * 2654435761u ^ i * i * 40503u) >> 12) % 9 - 4; }
template <class T>
struct Buffer {
  template <class Fill>
  Buffer(int n, Fill fill) {
    for (int i = 0; i < n; i++) host.push_back(T(fill(i)));
    cudaMalloc(&device, n * sizeof(T));
    cudaMemcpy(device, host.data(), n * sizeof(T), cudaMemcpyHostToDevice);
  }
  explicit Buffer(int n) : Buffer(n, [](int) { return 0; }) {}
  ~Buffer() { cudaFree(device); }
  bool fetch() { return !cudaMemcpy(host.data(), device, host.size() * sizeof(T), cudaMemcpyDeviceToHost); }
  template <class Want>
  bool holds(Want want) {
    bool ok = fetch();
    for (int i = 0; ok && i < int(host.size()); i++) ok = host[i] == T(want(i));
    return ok;
  }
  // Describes the buffer as a dense tensor. Sizes run from the innermost dimension outwards.
  CUtensorMap map(CUtensorMapDataType type, std::vector<cuuint64_t> size, std::vector<cuuint32_t> box, int span = 16) {
    std::vector<cuuint64_t> stride{size[0] * sizeof(T)};
    while (stride.size() < size.size()) stride.push_back(stride.back() * size[stride.size()]);
    cuuint32_t step[] = {1, 1, 1, 1, 1};
    CUtensorMap result{};
    cuTensorMapEncodeTiled(&result, type, size.size(), device, size.data(), stride.data(), box.data(), step, {},
                           CUtensorMapSwizzle(span == 128 ? 3 : span / 32), CU_TENSOR_MAP_L2_PROMOTION_L2_128B, {});
    return result;
  }
  std::vector<T> host;
  T* device = nullptr;
};
inline int verdict(bool ok, int stuck = 0) {
#ifdef BOUNDED
  cudaMemcpyFromSymbol(&stuck, gave_up, sizeof stuck);
#endif
  ok = ok && !stuck && cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess;
  return puts(ok ? "ok" : "wrong"), !ok;
}
