// Decoupled look-back with fallback (Smith, Levien and Owens, "Decoupled Fallback", SPAA 2025).
//
// Protocol: block j copies tile j to shared memory and posts its total. Warp 0 then walks back over the records of
//   earlier tiles, 32 at a time, until it meets an inclusive one, and posts the block's own.
// Progress: a block that tires of an empty record reduces that tile itself. So no block needs another to be running,
//   and any order of blocks finishes.
// Speed: the tile waits in shared memory, not in registers. A multiprocessor then holds nearly twice as much input,
//   and the memory system stays busy while some blocks look back.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "simtcheck/device/block_reduce.cuh"
#include "simtcheck/device/detail/launch.cuh"
#include "simtcheck/device/detail/tile_record.cuh"
#include "simtcheck/device/detail/vector.cuh"

namespace simtcheck::device::detail {

enum class LookbackOutput : uint32_t { total, inclusive_scan, exclusive_scan };

template <class T>
struct LookbackJob {
  const T* input;
  uint64_t n;
  T* output;
  LookbackOutput kind;
  unsigned vectors_per_thread;
  unsigned patience;
  char* records;
  unsigned record_bytes;
  uint64_t* fallbacks;

  __device__ TileRecord<T>& record(unsigned tile) const {
    return *reinterpret_cast<TileRecord<T>*>(records + uint64_t{tile} * record_bytes);
  }
};

template <class T>
struct LookbackShared {
  BlockReduceStorage<T> own_warps;  // Kept until the scan, which starts each warp from those before it.
  BlockReduceStorage<T> fallback_warps;
  unsigned unfolded;
  alignas(T) unsigned char prefix_bytes[sizeof(T)];  // Bytes, so that T may have a constructor.

  __device__ T& prefix() { return *reinterpret_cast<T*>(prefix_bytes); }
};

// One block's work. Each thread has a run of consecutive vectors, so a warp needs only one scan by shuffles. An odd
// length keeps the runs on different banks.
template <class T, class Op>
class LookbackBlock {
 public:
  __device__ LookbackBlock(const LookbackJob<T>& job, Op op, LookbackShared<T>& shared, Vector<T>* staged)
      : job_(job), op_(op), shared_(shared), staged_(staged) {}

  __device__ void run() {
    stage();
    const T run_total = fold_run([&](unsigned vector) { return staged_[vector]; });
    const T total = reduce_across_warps(warp_reduce(run_total, op_), op_, shared_.own_warps);
    if (threadIdx.x == 0 && blockIdx.x > 0) job_.record(blockIdx.x).post(TileState::local, total);
    const T before_run = total_before_run(run_total);
    const T prefix = look_back(total);
    if (job_.kind != LookbackOutput::total) {
      write_scan(op_(prefix, before_run));
    } else if (threadIdx.x == 0 && blockIdx.x == gridDim.x - 1) {
      *job_.output = op_(prefix, total);
    }
  }

 private:
  __device__ static unsigned lane() { return threadIdx.x % kWarpSize; }
  __device__ static unsigned warp() { return threadIdx.x / kWarpSize; }
  __device__ T identity() const { return op_.template identity<T>(); }
  __device__ unsigned tile_vectors() const { return blockDim.x * job_.vectors_per_thread; }

  // Where a vector of a tile starts in the array.
  __device__ uint64_t element(unsigned tile, unsigned vector) const {
    return (uint64_t{tile} * tile_vectors() + vector) * Vector<T>::kSize;
  }

  __device__ Vector<T> load(unsigned tile, unsigned vector) const {
    return load_vector(job_.input, job_.n, element(tile, vector), identity());
  }

  // A warp moves its own threads' runs to or from `array`, 32 neighbouring vectors at a time. It calls
  // whole(vector, elements) if they all lie aligned within the array, and any(vector, index of its first element) if
  // not.
  template <class Element, class Whole, class Any>
  __device__ void move_runs(Element* array, Whole whole, Any any) const {
    constexpr unsigned kStep = kWarpSize * Vector<T>::kSize;
    const unsigned steps = job_.vectors_per_thread;
    Vector<T>* const vectors = staged_ + warp() * steps * kWarpSize + lane();
    const uint64_t warp_first = element(blockIdx.x, warp() * steps * kWarpSize);
    const uint64_t first = warp_first + lane() * Vector<T>::kSize;
    if (holds_vectors(array, job_.n, warp_first, steps * kStep)) {
#pragma unroll 4
      for (unsigned i = 0; i < steps; ++i) whole(vectors[i * kWarpSize], array + first + i * kStep);
    } else {
#pragma unroll 1
      for (unsigned i = 0; i < steps; ++i) any(vectors[i * kWarpSize], first + i * kStep);
    }
  }

  __device__ void stage() const {
    const auto copy = [](Vector<T>& to, const T* from) { __pipeline_memcpy_async(&to, from, kVectorBytes); };
    move_runs(job_.input, copy, [&](Vector<T>& to, uint64_t first) {
      if (holds_vectors(job_.input, job_.n, first, Vector<T>::kSize)) return copy(to, job_.input + first);
      to = load_vector(job_.input, job_.n, first, identity());
    });
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
  }

  // Owner and fallback both come here, so they round alike and post the same bits.
  template <class Source>
  __device__ T fold_run(Source vector_at) const {
    const unsigned first = threadIdx.x * job_.vectors_per_thread;
    T total = identity();
#pragma unroll 2
    for (unsigned i = 0; i < job_.vectors_per_thread; ++i) total = op_(total, fold<T>(vector_at(first + i), op_));
    return total;
  }

  // The total of this tile's elements ahead of this thread's.
  __device__ T total_before_run(T run_total) const {
    const T before_warp = warp_reduce(lane() < warp() ? shared_.own_warps[lane()] : identity(), op_);
    const T before_lane = shuffle_up(warp_inclusive_scan(run_total, op_), 1);
    return lane() == 0 ? before_warp : op_(before_warp, before_lane);
  }

  // Warp 0 folds the records of tiles below `unfolded` into `prefix`, nearest first. Returns how many tiles are still
  // to fold: none, or else the last of them has stayed empty for too long.
  __device__ unsigned walk(unsigned unfolded, T& prefix) const {
    for (unsigned polls = 0; unfolded > 0;) {
      TileStatus<T> seen{TileState::inclusive, identity()};  // Stands for the tiles before tile 0.
      if (lane() < unfolded) seen = job_.record(unfolded - 1 - lane()).read();
      const unsigned local = __ballot_sync(kAllLanes, seen.state == TileState::local);
      const unsigned inclusive = __ballot_sync(kAllLanes, seen.state == TileState::inclusive);
      const unsigned first_other = ~local & (local + 1);
      const bool finished = (inclusive & first_other) != 0;
      const unsigned usable = __popc(first_other - 1) + (finished ? 1 : 0);
      if (usable == 0) {
        if (polls++ == job_.patience) break;
        continue;
      }
      prefix = op_(warp_reduce(lane() < usable ? seen.value : identity(), op_), prefix);
      unfolded = finished ? 0 : unfolded - usable;
      polls = 0;
    }
    return unfolded;
  }

  __device__ void fall_back(unsigned tile) const {
    const T run_total = fold_run([&](unsigned vector) { return load(tile, vector); });
    const T total = reduce_across_warps(warp_reduce(run_total, op_), op_, shared_.fallback_warps);
    if (threadIdx.x != 0) return;
    job_.record(tile).offer_local(total);  // Won or lost, the walk finds this record filled when it resumes.
    DeviceAtomic<uint64_t>(*job_.fallbacks).fetch_add(1, cuda::memory_order_relaxed);
  }

  // Posts this tile's inclusive record, and gives every thread the total of the tiles before it.
  __device__ T look_back(T total) const {
    T prefix = identity();
    unsigned unfolded = blockIdx.x;
    while (true) {
      if (warp() == 0) unfolded = walk(unfolded, prefix);
      if (threadIdx.x == 0) {
        if (unfolded == 0) job_.record(blockIdx.x).post(TileState::inclusive, op_(prefix, total));
        shared_.unfolded = unfolded;
        shared_.prefix() = prefix;
      }
      __syncthreads();
      unfolded = shared_.unfolded;
      if (unfolded == 0) return shared_.prefix();
      fall_back(unfolded - 1);
      __syncthreads();  // The shared words are about to be used again.
    }
  }

  // Each thread scans its run in place, and then the warp writes the runs out.
  __device__ void write_scan(T running) const {
    Vector<T>* const run = staged_ + threadIdx.x * job_.vectors_per_thread;
#pragma unroll 2
    for (unsigned i = 0; i < job_.vectors_per_thread; ++i) {
      Vector<T> vector = run[i];
#pragma unroll
      for (T& value : vector.at) {
        const T before = running;
        running = op_(running, value);
        value = job_.kind == LookbackOutput::exclusive_scan ? before : running;
      }
      run[i] = vector;
    }
    __syncwarp();
    move_runs(
        job_.output, [](const Vector<T>& from, T* to) { store_whole_vector(to, from); },
        [&](const Vector<T>& from, uint64_t first) { store_vector(job_.output, job_.n, first, from); });
  }

  const LookbackJob<T> job_;
  const Op op_;
  LookbackShared<T>& shared_;
  Vector<T>* const staged_;
};

template <class T, class Op>
__global__ void __launch_bounds__(kMaxBlockThreads) lookback_kernel(LookbackJob<T> job, Op op) {
  extern __shared__ __align__(128) uint4 lookback_staging[];  // Copies that straddle lines are 7% slower.
  __shared__ LookbackShared<T> shared;
  await_earlier_work();
  if (gridDim.x == 1 && threadIdx.x == 0) *job.fallbacks = 0;  // Nothing has cleared the workspace.
  LookbackBlock<T, Op>(job, op, shared, reinterpret_cast<Vector<T>*>(lookback_staging)).run();
}

// A kernel rather than a memset, which could not overlap with the launches on either side of it.
template <class Word>
__global__ void clear_words(Word* words, uint64_t count) {
  await_earlier_work();
  const uint64_t index = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) words[index] = 0;
}

}  // namespace simtcheck::device::detail
