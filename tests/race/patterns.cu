// Synchronisation patterns, each with one fault and a correct twin. The accesses that race are marked BUG.
//
//   patterns NAME faulty|fixed
#include <cstdio>
#include <cstring>
#include <cuda/atomic>

namespace {

constexpr int kThreads = 64, kBlocks = 4, kRounds = 4;
constexpr auto relaxed = cuda::memory_order_relaxed, acquire = cuda::memory_order_acquire,
               release = cuda::memory_order_release;

// It starts as zeros, but for `in`.
struct State {
  alignas(16) int in[kRounds * kThreads];
  alignas(16) int data[kBlocks * kThreads];
  int out[kBlocks * kThreads];
  alignas(8) int flag;
  int count;
};

__device__ cuda::atomic_ref<int, cuda::thread_scope_device> atomic(int& word) {
  return cuda::atomic_ref<int, cuda::thread_scope_device>(word);
}
__device__ int global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ unsigned shared_address(const void* p) { return static_cast<unsigned>(__cvta_generic_to_shared(p)); }

__device__ void fence(bool device_scope) { device_scope ? __threadfence() : __threadfence_block(); }

// ---- Between blocks ----

template <bool WideRelease, bool WideAcquire>
__global__ void message(State* s) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    s->data[0] = 7;  // BUG
    fence(WideRelease);
    atomicExch(&s->flag, 1);
  } else {
    while (atomicAdd(&s->flag, 0) == 0) {
    }
    fence(WideAcquire);
    s->out[blockIdx.x] = s->data[0];  // BUG
  }
}

template <bool Fixed>
__global__ void fence_before_the_write(State* s) {
  if (threadIdx.x != 0 || blockIdx.x > 1) return;
  volatile int* flag = &s->flag;
  if (blockIdx.x == 0) {
    if (!Fixed) __threadfence();
    s->data[0] = 7;  // BUG
    if (Fixed) __threadfence();
    *flag = 1;
  } else {
    while (*flag == 0) {
    }
    __threadfence();
    s->out[0] = s->data[0];  // BUG
    s->flag = 0;             // It comes after the store that this thread observed.
  }
}

// Everyone fences, one thread takes the ticket, and the last block resets it with a plain store.
template <bool Barrier, bool Acquires>
__global__ void last_block(State* s) {
  __shared__ bool last;
  s->data[global_thread()] = s->in[threadIdx.x];  // BUG
  __threadfence();
  if (Barrier) __syncthreads();
  if (threadIdx.x == 0) last = atomicAdd(&s->count, 1) == kBlocks - 1;
  __syncthreads();
  if (!last) return;
  if (Acquires) __threadfence();
  for (int b = 0; b < kBlocks; ++b) s->out[threadIdx.x] += s->data[b * kThreads + threadIdx.x];  // BUG
  if (threadIdx.x == 0) s->count = 0;
}

template <bool Fences, bool AtomicUnlock>
__global__ void lock(State* s) {
  if (threadIdx.x % 16 != 0) return;
  while (atomicCAS(&s->flag, 0, 1) != 0) continue;  // BUG
  if (Fences) __threadfence();
  s->count += 1;  // BUG
  if (Fences) __threadfence();
  if (AtomicUnlock) {
    atomicExch(&s->flag, 0);
  } else {
    s->flag = 0;  // BUG
  }
}

template <bool Fixed>
__global__ void release_sequence(State* s) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    s->data[0] = 7;  // BUG
    atomic(s->flag).store(1, release);
  } else if (blockIdx.x == 1) {
    while (atomic(s->flag).load(relaxed) != 1) continue;
    Fixed ? void(atomic(s->flag).fetch_add(1, relaxed)) : atomic(s->flag).store(2, relaxed);
    atomic(s->count).store(1, relaxed);
  } else {
    while (atomic(s->count).load(relaxed) != 1) continue;
    while (atomic(s->flag).load(acquire) != 2) continue;
    s->out[blockIdx.x] = s->data[0];  // BUG
  }
}

// One 8-byte store sets `flag` and `count`, and readers poll one of them.
template <bool Fixed>
__global__ void mixed_sizes(State* s) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    s->data[0] = 7;  // BUG
    cuda::atomic_ref<long long, cuda::thread_scope_device>(*reinterpret_cast<long long*>(&s->flag))
        .store(0x100000001, Fixed ? release : relaxed);
  } else {
    while (atomic(blockIdx.x % 2 == 0 ? s->flag : s->count).load(acquire) == 0) continue;
    s->out[blockIdx.x] = s->data[0];  // BUG
  }
}

__device__ void grid_barrier(State* s, int& target) {
  target += kBlocks;
  __syncthreads();
  if (threadIdx.x == 0) {
    atomic(s->count).fetch_add(1, release);
    while (atomic(s->count).load(acquire) < target) continue;
  }
  __syncthreads();
}

template <bool Fixed>
__global__ void grid_steps(State* s) {
  int target = 0;
  for (int round = 0, value = global_thread(); round < kRounds; ++round) {
    s->data[global_thread()] = value + 1;  // BUG
    grid_barrier(s, target);
    value += s->data[(global_thread() + kThreads) % (kBlocks * kThreads)];  // BUG
    if (Fixed) grid_barrier(s, target);
  }
}

// The counter is zero already, so the store changes nothing unless it comes late.
template <bool Fixed>
__global__ void clear_then_count(State* s) {
  if (!Fixed && global_thread() == 0) s->count = 0;  // BUG
  atomicAdd(&s->count, 1);                           // BUG
}

template <bool Fixed>
__global__ void read_the_total(State* s) {
  if (threadIdx.x != 0) return;
  const int ticket = atomicAdd(&s->count, 1);  // BUG
  asm volatile("" ::: "memory");
  if (Fixed ? ticket == kBlocks - 1 : blockIdx.x == kBlocks - 1) s->out[0] = s->count;  // BUG
}

template <bool Fixed>
__global__ void neighbouring_bytes(State* s) {
  char* bytes = reinterpret_cast<char*>(s->data);
  if (threadIdx.x == 0) bytes[Fixed ? blockIdx.x : blockIdx.x / 2] = static_cast<char>(blockIdx.x + 1);  // BUG
}

// ---- Notes, and what only looks like one ----

template <bool Fixed>
__global__ void equal_stores(State* s) {
  if (Fixed ? global_thread() == 0 : s->in[threadIdx.x] > 9) s->flag = 1;  // BUG
}

// Block 0's own store hides nothing: the others' may still come before its load.
template <bool Fixed>
__global__ void read_behind_equal_stores(State* s) {
  if (threadIdx.x != 0 || (Fixed && blockIdx.x != 0)) return;
  if (blockIdx.x == 0) s->out[0] = s->flag;  // BUG
  s->flag = 1;                               // BUG
}

// The neighbour's pair is loaded whole, and only its first half is used.
template <bool Fixed>
__global__ void unused_field(State* s) {
  int2* pairs = reinterpret_cast<int2*>(s->data);
  if (blockIdx.x != 0) return;
  pairs[threadIdx.x].y = 1;  // BUG
  if (Fixed) __syncthreads();
  int first = 0, second = 0;
  asm volatile("ld.v2.b32 {%0, %1}, [%2];" : "=r"(first), "=r"(second) : "l"(&pairs[threadIdx.x ^ 32]));  // BUG
  s->out[threadIdx.x] = first;
}

template <bool Fixed>
__global__ void volatile_progress(State* s) {
  volatile int* progress = &s->count;
  if (global_thread() == 0) *progress = 50;                                                        // BUG
  if (global_thread() == kThreads) s->out[0] = Fixed ? atomicAdd(&s->count, 0) == 50 : *progress;  // BUG
}

template <bool Fixed>
__global__ void same_value(State* s) {
  __shared__ int limit;
  if (!Fixed || threadIdx.x == 0) limit = s->in[0];  // BUG
  if (Fixed) __syncthreads();
  asm volatile("" ::: "memory");
  s->out[global_thread()] = limit;  // BUG
}

// Each block overwrites what the one before it read, once that one has said so.
template <bool Barrier, bool Ordered>
__global__ void shift_in_place(State* s) {
  const int value = s->in[global_thread()];  // BUG
  s->out[global_thread()] = value;
  if (Barrier) __syncthreads();
  if (threadIdx.x == 0) {
    while (atomic(s->count).load(Ordered ? acquire : relaxed) != blockIdx.x) continue;
    atomic(s->count).store(blockIdx.x + 1, Ordered ? release : relaxed);
  }
  __syncthreads();
  if (blockIdx.x > 0) s->in[global_thread() - kThreads] = -value;  // BUG
}

// Threads with nothing to keep store to a spare slot.
template <bool HasSpare, bool ReadsSpare>
__global__ void spare_slot(State* s) {
  __shared__ int kept[kThreads + 1];
  const int value = s->in[threadIdx.x];
  kept[HasSpare && value % 2 == 0 ? kThreads : threadIdx.x] = value;  // BUG
  __syncthreads();
  if (threadIdx.x == 0) s->out[blockIdx.x] = kept[ReadsSpare ? kThreads : s->count];
}

// Lane 0 acquires for its warp and says so by a shuffle, as cooperative groups do in tiles of several warps.
template <bool OneVariable, bool Fixed>
__global__ void relayed_acquire(State* s) {
  __shared__ int mailbox[2], separate;
  int& message = OneVariable ? mailbox[1 - s->count] : separate;
  cuda::atomic_ref<int, cuda::thread_scope_block> ready(mailbox[0]);
  if (threadIdx.x == 0) mailbox[0] = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    message = s->in[0];  // BUG
    ready.store(1, release);
  }
  if (threadIdx.x < 32) return;
  while (__shfl_sync(~0u, threadIdx.x == 32 ? ready.load(acquire) : 0, 0) == 0) continue;
  if (Fixed) __syncwarp();
  s->out[global_thread()] = message;  // BUG
}

// ---- Within a block ----

template <bool Fixed>
__global__ void half_warp_sync(State* s) {
  __shared__ int cell[kThreads];
  cell[threadIdx.x] = s->in[threadIdx.x];  // BUG
  __syncwarp(threadIdx.x % 32 < 16 ? 0xffff : 0xffff0000);
  s->out[global_thread()] = cell[threadIdx.x ^ (Fixed ? 8 : 16)];  // BUG
}

// Lanes of one warp may use a volatile flag, so long as the reader polls it.
template <bool Fixed>
__global__ void volatile_in_a_warp(State* s) {
  __shared__ volatile int cell[kThreads];
  cell[threadIdx.x] = 0;
  __syncthreads();
  cell[threadIdx.x] = s->in[threadIdx.x];  // BUG
  int value = cell[threadIdx.x ^ 1];       // BUG
  while (Fixed && value == 0) value = cell[threadIdx.x ^ 1];
  s->out[global_thread()] = value;
}

template <bool Fixed>
__global__ void shared_flag(State* s) {
  __shared__ volatile int ready;
  __shared__ int message;
  if (threadIdx.x == 0) ready = message = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    message = s->in[0];  // BUG
    __threadfence_block();
    ready = 1;
  } else {
    while (ready == 0) continue;
    if (Fixed) __threadfence_block();
    asm volatile("" ::: "memory");
    s->out[global_thread()] = message;  // BUG
  }
}

template <bool Fixed>
__global__ void named_barriers(State* s) {
  __shared__ int stage[32];
  const int lane = threadIdx.x % 32;
  for (int round = 0; round < kRounds; ++round) {
    if (threadIdx.x < 32) {
      stage[lane] = s->in[round * kThreads + lane];  // BUG
      asm volatile("bar.arrive 1, 64;" ::: "memory");
      asm volatile("bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      if (!Fixed) asm volatile("bar.arrive 2, 64;" ::: "memory");
      s->out[global_thread()] += stage[lane];  // BUG
      if (Fixed) asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

// ---- Async copies and mbarriers ----

template <bool WaitsForLast, bool GuardsRefill>
__global__ void double_buffer(State* s) {
  __shared__ int stage[2][kThreads];
  const auto fetch = [&](int round) {
    const unsigned to = shared_address(&stage[round % 2][threadIdx.x]);
    const size_t from = __cvta_generic_to_global(&s->in[round * kThreads + threadIdx.x]);
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");  // BUG
    asm volatile("cp.async.commit_group;" ::: "memory");
  };
  fetch(0);
  for (int round = 0; round < kRounds; ++round) {
    if (round + 1 < kRounds) {
      fetch(round + 1);
    } else if (WaitsForLast) {
      asm volatile("cp.async.commit_group;" ::: "memory");
    }
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    s->out[global_thread()] += stage[round % 2][kThreads - 1 - threadIdx.x];  // BUG
    if (GuardsRefill) __syncthreads();
  }
}

struct Mbarrier {
  unsigned long long state;

  __device__ void init(int count) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(count) : "memory");
  }
  __device__ void arrive(int bytes_to_come = 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes_to_come)
                 : "memory");
  }
  __device__ void wait(int phase) {
    for (int over = 0; over == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                   : "=r"(over)
                   : "r"(shared_address(this)), "r"(phase % 2)
                   : "memory");
    }
  }
};

// Thread 0 fills the stage in bulk, and the second warp empties it.
template <bool ExpectsBytes, bool ReadsFirst>
__global__ void bulk_pipeline(State* s) {
  __shared__ alignas(16) int stage[kThreads];
  __shared__ Mbarrier full, empty, unwatched;
  if (threadIdx.x == 0) {
    full.init(1);
    empty.init(32);
    unwatched.init(1);
  }
  __syncthreads();
  for (int round = 0; round < kRounds; ++round) {
    if (threadIdx.x == 0) {
      Mbarrier& counting = ExpectsBytes ? full : unwatched;
      const unsigned to = shared_address(stage), on = shared_address(&counting);
      const size_t from = __cvta_generic_to_global(&s->in[round * kThreads]);
      counting.arrive(sizeof stage);
#define BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];"
      asm volatile(BULK_LOAD ::"r"(to), "l"(from), "r"(on) : "memory");  // BUG
      if (!ExpectsBytes) full.arrive();
      empty.wait(round);
    } else if (threadIdx.x >= 32) {
      full.wait(round);
      if (!ReadsFirst) empty.arrive();
      s->out[global_thread()] += stage[threadIdx.x];  // BUG
      if (ReadsFirst) empty.arrive();
    }
  }
}

template <bool Fixed>
__global__ void bulk_store(State* s) {
  __shared__ alignas(16) int stage[kThreads];
  for (int round = 0; round < kRounds && blockIdx.x == 0; ++round) {
    stage[threadIdx.x] = s->in[round * kThreads + threadIdx.x];  // BUG
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0) {
      const size_t to = __cvta_generic_to_global(&s->data[round * kThreads]);
#define BULK_STORE "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;"
      asm volatile(BULK_STORE ::"l"(to), "r"(shared_address(stage)) : "memory");  // BUG
      asm volatile("cp.async.bulk.commit_group;" ::: "memory");
      if (Fixed || round == kRounds - 1) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
    __syncthreads();
  }
}

// ---- Between streams ----

__global__ void produce(int* data) { data[global_thread()] = global_thread() + 1; }        // BUG
__global__ void consume(State* s) { s->out[global_thread()] = s->data[global_thread()]; }  // BUG
__global__ void raise_flag(State* s) { atomic(s->flag).store(1, release); }

template <bool Fixed>
__global__ void await_flag(State* s) {
  while (atomic(s->flag).load(Fixed ? acquire : relaxed) == 0) continue;
}

struct Host {
  State* device;
  State* pinned;
  cudaStream_t first, second;
  cudaEvent_t event;
};

template <bool Fixed>
void event_recorded_early(const Host& h) {
  if (!Fixed) cudaEventRecord(h.event, h.first);
  produce<<<kBlocks, kThreads, 0, h.first>>>(h.device->data);
  if (Fixed) cudaEventRecord(h.event, h.first);
  cudaStreamWaitEvent(h.second, h.event);
  consume<<<kBlocks, kThreads, 0, h.second>>>(h.device);
}

template <bool Fixed>
void upload_on_other_stream(const Host& h) {
  cudaMemcpyAsync(h.device->data, h.pinned->in, sizeof h.pinned->in, cudaMemcpyHostToDevice, h.first);  // BUG
  consume<<<kBlocks, kThreads, 0, Fixed ? h.first : h.second>>>(h.device);
}

// Each stream has its own half of the buffer, but one download takes a word too many.
template <bool Fixed>
void overlapping_halves(const Host& h) {
  produce<<<1, kThreads, 0, h.first>>>(h.device->data);
  produce<<<1, kThreads, 0, h.second>>>(h.device->data + kThreads);
  const size_t bytes = (kThreads + (Fixed ? 0 : 1)) * sizeof(int);
  cudaMemcpyAsync(h.pinned->data, h.device->data, bytes, cudaMemcpyDeviceToHost, h.first);  // BUG
}

template <bool Fixed>
void memset_against_download(const Host& h) {
  cudaMemcpyAsync(h.pinned->out, h.device->in, sizeof h.pinned->out, cudaMemcpyDeviceToHost, h.first);  // BUG
  if (Fixed) cudaStreamSynchronize(h.first);
  cudaMemsetAsync(h.device->in, 0, sizeof h.device->in, h.second);  // BUG
  raise_flag<<<1, 1, 0, h.second>>>(h.device);
}

// A flag in memory orders the streams, as in a collective library.
template <bool Fixed>
void streams_ordered_by_flag(const Host& h) {
  produce<<<kBlocks, kThreads, 0, h.first>>>(h.device->data);
  raise_flag<<<1, 1, 0, h.first>>>(h.device);
  await_flag<Fixed><<<1, 1, 0, h.second>>>(h.device);
  consume<<<kBlocks, kThreads, 0, h.second>>>(h.device);
}

template <void (*Kernel)(State*)>
void launch(const Host& h) {
  Kernel<<<kBlocks, kThreads, 0, h.first>>>(h.device);
}

struct Pattern {
  const char* name;
  void (*faulty)(const Host&);
  void (*fixed)(const Host&);
};

constexpr Pattern kPatterns[] = {
    {"narrow_release", launch<message<false, true>>, launch<message<true, true>>},
    {"narrow_acquire", launch<message<true, false>>, launch<message<true, true>>},
    {"fence_before_the_write", launch<fence_before_the_write<false>>, launch<fence_before_the_write<true>>},
    {"ticket_without_barrier", launch<last_block<false, true>>, launch<last_block<true, true>>},
    {"ticket_without_acquire", launch<last_block<true, false>>, launch<last_block<true, true>>},
    {"lock_without_fences", launch<lock<false, true>>, launch<lock<true, true>>},
    {"plain_unlock", launch<lock<true, false>>, launch<lock<true, true>>},
    {"release_sequence", launch<release_sequence<false>>, launch<release_sequence<true>>},
    {"mixed_sizes", launch<mixed_sizes<false>>, launch<mixed_sizes<true>>},
    {"grid_steps", launch<grid_steps<false>>, launch<grid_steps<true>>},
    {"clear_then_count", launch<clear_then_count<false>>, launch<clear_then_count<true>>},
    {"read_the_total", launch<read_the_total<false>>, launch<read_the_total<true>>},
    {"neighbouring_bytes", launch<neighbouring_bytes<false>>, launch<neighbouring_bytes<true>>},
    {"same_value", launch<same_value<false>>, launch<same_value<true>>},
    {"equal_stores", launch<equal_stores<false>>, launch<equal_stores<true>>},
    {"read_behind_equal_stores", launch<read_behind_equal_stores<false>>, launch<read_behind_equal_stores<true>>},
    {"unused_field", launch<unused_field<false>>, launch<unused_field<true>>},
    {"volatile_progress", launch<volatile_progress<false>>, launch<volatile_progress<true>>},
    {"closed_read", launch<shift_in_place<true, false>>, launch<shift_in_place<true, true>>},
    {"open_read", launch<shift_in_place<false, false>>, launch<shift_in_place<true, true>>},
    {"unread_spare_slot", launch<spare_slot<true, false>>, launch<spare_slot<false, false>>},
    {"spare_slot_is_read", launch<spare_slot<true, true>>, launch<spare_slot<false, false>>},
    {"relay_in_one_variable", launch<relayed_acquire<true, false>>, launch<relayed_acquire<true, true>>},
    {"relay_between_variables", launch<relayed_acquire<false, false>>, launch<relayed_acquire<false, true>>},
    {"half_warp_sync", launch<half_warp_sync<false>>, launch<half_warp_sync<true>>},
    {"volatile_in_a_warp", launch<volatile_in_a_warp<false>>, launch<volatile_in_a_warp<true>>},
    {"shared_flag", launch<shared_flag<false>>, launch<shared_flag<true>>},
    {"named_barriers", launch<named_barriers<false>>, launch<named_barriers<true>>},
    {"last_group_in_flight", launch<double_buffer<false, true>>, launch<double_buffer<true, true>>},
    {"refill_too_soon", launch<double_buffer<true, false>>, launch<double_buffer<true, true>>},
    {"bulk_on_other_mbarrier", launch<bulk_pipeline<false, true>>, launch<bulk_pipeline<true, true>>},
    {"stage_freed_too_soon", launch<bulk_pipeline<true, false>>, launch<bulk_pipeline<true, true>>},
    {"bulk_store", launch<bulk_store<false>>, launch<bulk_store<true>>},
    {"event_recorded_early", event_recorded_early<false>, event_recorded_early<true>},
    {"upload_on_other_stream", upload_on_other_stream<false>, upload_on_other_stream<true>},
    {"overlapping_halves", overlapping_halves<false>, overlapping_halves<true>},
    {"memset_against_download", memset_against_download<false>, memset_against_download<true>},
    {"streams_ordered_by_flag", streams_ordered_by_flag<false>, streams_ordered_by_flag<true>},
};

}  // namespace

int main(int argc, char** argv) {
  for (const Pattern& pattern : kPatterns) {
    if (argc != 3 || std::strcmp(argv[1], pattern.name) != 0) continue;
    Host h{};
    cudaMalloc(&h.device, sizeof(State));
    cudaMallocHost(&h.pinned, sizeof(State));
    *h.pinned = {};
    for (int i = 0; i < kRounds * kThreads; ++i) h.pinned->in[i] = i + 1;
    cudaMemcpy(h.device, h.pinned, sizeof(State), cudaMemcpyHostToDevice);
    cudaStreamCreate(&h.first);
    cudaStreamCreate(&h.second);
    cudaEventCreate(&h.event);
    (std::strcmp(argv[2], "fixed") == 0 ? pattern.fixed : pattern.faulty)(h);
    return cudaDeviceSynchronize() == cudaSuccess && cudaGetLastError() == cudaSuccess ? 0 : 1;
  }
  std::fputs("usage: patterns NAME faulty|fixed\n", stderr);
  return 2;
}
