// One small fault for each rule of the bounds, definedness, barrier, collective and hang checkers, each with the nearest
// correct kernel under -DFIXED. Every kernel gets 256 zeroed words, 256 unwritten ones and the number 8.
#include <cstdio>
#include <cstring>
#include <cuda/barrier>
#include <map>
#include <string>

#ifdef FIXED
constexpr bool kFixed = true;
#else
constexpr bool kFixed = false;
#endif
constexpr unsigned kAll = 0xFFFFFFFF;
constexpr int kWords = 256;

using Kernel = void (*)(int* zeroed, int* unwritten, int eight);
struct Case {
  Kernel kernel;
  int blocks;
  int threads;
};
std::map<std::string, Case> cases;

#define CASE(name, blocks, threads)                                                   \
  __global__ void name(int*, int*, int);                                              \
  const bool name##_added = cases.emplace(#name, Case{name, blocks, threads}).second; \
  __global__ void name(int* zeroed, int* unwritten, int eight)

// case local_overrun: out-of-bounds
CASE(local_overrun, 1, 32) {
  int own[8];
  for (int i = 0; i < eight; ++i) own[(i + threadIdx.x) % eight] = i;
  zeroed[threadIdx.x] = own[threadIdx.x % (eight + !kFixed)];  // BUG
}

// case constant_overrun: out-of-bounds
__constant__ int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};
CASE(constant_overrun, 1, 32) {
  zeroed[threadIdx.x] = table[eight - kFixed];  // BUG
}

// case dynamic_shared_overrun: out-of-bounds
CASE(dynamic_shared_overrun, 1, 32) {
  extern __shared__ int dynamic[];
  dynamic[threadIdx.x + !kFixed] = 1;  // BUG
}

// case shared_underrun: out-of-bounds
CASE(shared_underrun, 1, 32) {
  __shared__ int cell[32];
  const int lane = threadIdx.x;
  cell[lane] = lane;
  __syncwarp();
  if (!kFixed || lane > 0) zeroed[lane] = cell[lane - 1];  // BUG
}

// case misaligned_atomic: misaligned
CASE(misaligned_atomic, 1, 1) {
  atomicAdd(reinterpret_cast<unsigned long long*>(zeroed + eight + !kFixed), 1);  // BUG
}

// case heap_use_after_free: use-after-free
CASE(heap_use_after_free, 1, 4) {
  auto* word = static_cast<volatile int*>(malloc(sizeof(int)));
  *word = 1;
  if (!kFixed) free(const_cast<int*>(word));
  zeroed[threadIdx.x] = *word;  // BUG
  if (kFixed) free(const_cast<int*>(word));
}

// case runaway_recursion: out-of-bounds
__device__ __noinline__ int count_down(int from, volatile int* step) {
  return from == 0 ? 0 : *step ^ count_down(from - 2, step) * 3;  // BUG
}
CASE(runaway_recursion, 1, 32) { zeroed[1 + threadIdx.x] = count_down(eight + !kFixed, zeroed); }

// case undefined_branch: uninitialized
CASE(undefined_branch, 1, 32) {
  if (kFixed) unwritten[threadIdx.x] = threadIdx.x;
  if (static_cast<volatile int*>(unwritten)[threadIdx.x] > 3) atomicAdd(zeroed + threadIdx.x, 1);  // BUG
}

// case undefined_address: uninitialized
CASE(undefined_address, 1, 32) {
  __shared__ int index[32];
  if (threadIdx.x < 31 + kFixed) index[threadIdx.x] = threadIdx.x;
  __syncwarp();
  zeroed[64 + threadIdx.x] = zeroed[index[31 - threadIdx.x] & 31];  // BUG
}

// case undefined_local: uninitialized
CASE(undefined_local, 1, 32) {
  int own[8];
  for (int i = 0; i < eight - !kFixed; ++i) own[i] = i;
  zeroed[threadIdx.x] = own[threadIdx.x % eight] + 1;  // BUG
}

// case undefined_bits_masked_away: uninitialized
CASE(undefined_bits_masked_away, 1, 32) {
  __shared__ int word[32];
  reinterpret_cast<volatile char*>(word + threadIdx.x)[0] = 5;
  const int mask = (1 << (eight + !kFixed)) - 1;
  zeroed[threadIdx.x] = (static_cast<volatile int*>(word)[threadIdx.x] & mask) * 3;  // BUG
}

// case undefined_copied_or_computed: uninitialized
CASE(undefined_copied_or_computed, 1, 32) {
  const int padding = __shfl_xor_sync(kAll, unwritten[threadIdx.x], 1);  // BUG
  zeroed[threadIdx.x] = kFixed ? padding : padding + eight;
}

// case undefined_doubled_or_packed: uninitialized
CASE(undefined_doubled_or_packed, 1, 32) {
  const int shifted = unwritten[threadIdx.x] * 256;  // BUG
  zeroed[threadIdx.x] = kFixed ? shifted | eight : shifted;
}

// case undefined_counter: uninitialized
CASE(undefined_counter, 1, 32) {
  __shared__ int total;
  if (kFixed && threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd(&total, threadIdx.x);  // BUG
  __syncthreads();
  zeroed[threadIdx.x] = total;
}

// case barrier_in_half_a_warp: barrier
CASE(barrier_in_half_a_warp, 1, 32) {
  for (int round = 0; round < (kFixed || threadIdx.x < 16 ? eight : eight - 1); ++round) {
    zeroed[threadIdx.x] += round;
    __syncthreads();  // BUG
  }
  atomicAdd(zeroed + 64, 1);
  __syncthreads();
}

// case barrier_counts_differ: barrier
CASE(barrier_counts_differ, 1, 96) {
  const int count = kFixed || threadIdx.x < 32 ? 96 : 64;
  asm volatile("bar.sync 1, %0;" ::"r"(count));  // BUG
}

// case barrier_count_not_whole_warps: barrier
CASE(barrier_count_not_whole_warps, 1, 64) {
  asm volatile("bar.sync 1, %0;" ::"r"(kFixed ? 8 * eight : 6 * eight));  // BUG
}

// case mask_names_lanes_at_a_barrier: warp-sync
CASE(mask_names_lanes_at_a_barrier, 1, 32) {
  if (threadIdx.x < eight) zeroed[threadIdx.x] = __shfl_xor_sync(kFixed ? 0xFF : kAll, threadIdx.x, 1);  // BUG
  __syncthreads();
  zeroed[32 + threadIdx.x] = 1;
}

// case shuffle_from_exited_lane: warp-sync
CASE(shuffle_from_exited_lane, 1, 32) {
  if (threadIdx.x >= 20) return;
  const int next = __shfl_down_sync(kAll, threadIdx.x, 1);  // BUG
  zeroed[threadIdx.x] = kFixed && threadIdx.x == 19 ? 0 : next;
}

// case shuffles_in_two_branches: warp-sync
CASE(shuffles_in_two_branches, 1, 32) {
  int other = 0;
  if (threadIdx.x % 2 == 0) {
    atomicAdd(zeroed + 64, 1);
    other = __shfl_xor_sync(kAll, threadIdx.x, 1);  // BUG
  } else {
    other = __shfl_xor_sync(kFixed ? kAll : kAll - 1, 100 + threadIdx.x, 1) + 100;
    atomicSub(zeroed + 65, 1);
  }
  __syncthreads();
  if (other != 100 + (threadIdx.x ^ 1)) __trap();
}

// case trusts_active_mask: warp-sync
CASE(trusts_active_mask, 1, 32) {
  int sum = zeroed[threadIdx.x] + 1;
  const unsigned mask = kFixed ? kAll : __activemask();
  for (int gap = 16; gap > 0; gap /= 2) sum += __shfl_xor_sync(mask, sum, gap);  // BUG
  zeroed[32 + threadIdx.x] = sum;
}

// case volatile_flag_within_a_warp: warp-sync
CASE(volatile_flag_within_a_warp, 1, 32) {
  __shared__ volatile int flag;
  if (threadIdx.x == 0) flag = 0;
  __syncwarp();
  if (threadIdx.x == 31) flag = eight;
  while (kFixed && flag == 0) {
  }
  if (!kFixed) zeroed[threadIdx.x] = flag;  // BUG
}

// case matrix_load_by_some_lanes: warp-sync
CASE(matrix_load_by_some_lanes, 1, 32) {
  __shared__ alignas(16) int rows[32];
  rows[threadIdx.x] = threadIdx.x;
  __syncwarp();
  if (!kFixed && threadIdx.x >= eight) return;
  const auto row = static_cast<unsigned>(__cvta_generic_to_shared(rows + threadIdx.x % 8 * 4));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"  // BUG, by nvcc 13.4's count
               : "=r"(zeroed[threadIdx.x])
               : "r"(row));  // BUG
}

// case spin_on_own_warp: hang
CASE(spin_on_own_warp, 1, 32) {
  while (atomicAdd(zeroed, 0) != 31 - threadIdx.x) {  // BUG
  }
  if (kFixed || threadIdx.x != 7) atomicAdd(zeroed, 1);
}

// case spin_with_inner_loop: hang
CASE(spin_with_inner_loop, 2, 1) {
  if (blockIdx.x == 1) atomicExch(zeroed + eight - kFixed, 1);
  for (int seen = blockIdx.x; seen == 0;) {
    for (int flag = 0; flag < eight; ++flag) seen |= atomicOr(zeroed + flag, 0);  // BUG
  }
}

// case spin_of_a_whole_block: hang
CASE(spin_of_a_whole_block, 2, 96) {
  if (blockIdx.x == 1) {
    if (kFixed) atomicExch(zeroed, 1);
    return;
  }
  while (!__syncthreads_or(threadIdx.x == 40 && atomicAdd(zeroed, 0) != 0)) {  // BUG
  }
}

// case spin_that_counts: hang
CASE(spin_that_counts, 1, 2) {
  int spins = 0;
  while (threadIdx.x == 0 && atomicAdd(zeroed, 0) == 0) ++spins;  // BUG
  atomicExch(zeroed, kFixed);
  zeroed[1 + threadIdx.x] = spins;
}

// case livelock_that_writes: hang
CASE(livelock_that_writes, 2, 1) {
  while (atomicAdd(zeroed, 1) != (kFixed ? 0 : -5)) atomicSub(zeroed, 1);  // BUG
  atomicSub(zeroed, 1);
}

// case mbarrier_short_of_arrivals: hang
CASE(mbarrier_short_of_arrivals, 1, 64) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  if (threadIdx.x == 0) init(&barrier, 64 + !kFixed);
  __syncthreads();
  barrier.arrive_and_wait();  // BUG
}

int main(int argc, char** argv) {
  const Case& chosen = cases.at(argc > 1 ? argv[1] : "");
  int result[kWords];
  int* zeroed = nullptr;
  int* unwritten = nullptr;
  cudaMalloc(&zeroed, sizeof result);
  cudaMalloc(&unwritten, sizeof result);
  cudaMemset(zeroed, 0, sizeof result);
  chosen.kernel<<<chosen.blocks, chosen.threads, 32 * sizeof(int)>>>(zeroed, unwritten, 8);
  const bool ok = cudaMemcpy(result, zeroed, sizeof result, cudaMemcpyDeviceToHost) == cudaSuccess;
  std::puts(ok ? "ok" : "wrong");
  return ok ? 0 : 1;
}
