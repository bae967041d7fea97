// Litmus tests of the memory model. Each runs many times over, and prints the outcomes that it saw.
//
//   litmus [ROUNDS [COPIES]]
//   litmus once TEST FILE      One copy of one test at one scope, for `simtcheck prove`. It appends its line to the
//   file.
//
// A line is the test, its scope, then each outcome with its count. An outcome is the values that were loaded, in the
// order that they stand in the test, and for some tests then the final values of x and y. Every access is atomic, so
// none of the tests has a race.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace {

enum class Scope { block, device };
constexpr int kRoles = 4;
constexpr int kResults = 4;
constexpr int kWarpSize = 32;
constexpr unsigned kOnce = ~0U;

// The two variables lie in different cache lines.
struct Cell {
  alignas(128) int x;
  alignas(128) int y;
  alignas(128) int started;
  int result[kResults];
};

#define LITMUS_SCOPED(before, after, ...)          \
  if constexpr (S == Scope::block) {               \
    asm volatile(before ".cta" after __VA_ARGS__); \
  } else {                                         \
    asm volatile(before ".gpu" after __VA_ARGS__); \
  }

template <Scope S>
struct Atomics {
  static __device__ int load(int& at) {
    int value;
    LITMUS_SCOPED("ld.relaxed", ".b32 %0, [%1];", : "=r"(value) : "l"(&at) : "memory")
    return value;
  }
  static __device__ int acquire(int& at) {
    int value;
    LITMUS_SCOPED("ld.acquire", ".b32 %0, [%1];", : "=r"(value) : "l"(&at) : "memory")
    return value;
  }
  static __device__ void store(int& at, int value) {
    LITMUS_SCOPED("st.relaxed", ".b32 [%0], %1;", ::"l"(&at), "r"(value) : "memory")
  }
  static __device__ void release(int& at, int value) {
    LITMUS_SCOPED("st.release", ".b32 [%0], %1;", ::"l"(&at), "r"(value) : "memory")
  }
  static __device__ int add(int& at, int amount) {
    int value;
    LITMUS_SCOPED("atom.relaxed", ".add.s32 %0, [%1], %2;", : "=r"(value) : "l"(&at), "r"(amount) : "memory")
    return value;
  }
  static __device__ int exchange(int& at, int fresh) {
    int value;
    LITMUS_SCOPED("atom.relaxed", ".exch.b32 %0, [%1], %2;", : "=r"(value) : "l"(&at), "r"(fresh) : "memory")
    return value;
  }
  static __device__ void fence() { LITMUS_SCOPED("fence.acq_rel", ";", ::: "memory") }
  static __device__ void fence_sc() { LITMUS_SCOPED("fence.sc", ";", ::: "memory") }
};

// What stands between a thread's two accesses.
enum class Gap { nothing, fence, fence_sc, block_fence_sc };

template <Scope S, Gap G>
__device__ void gap() {
  if constexpr (G == Gap::fence) Atomics<S>::fence();
  if constexpr (G == Gap::fence_sc) Atomics<S>::fence_sc();
  if constexpr (G == Gap::block_fence_sc) Atomics<Scope::block>::fence_sc();
}

template <Scope S, Gap Writer, Gap Reader>
struct MessagePassing {
  static constexpr int roles = 2, results = 2;
  static __device__ void run(int role, Cell& c, int* r) {
    using A = Atomics<S>;
    if (role == 0) {
      A::store(c.x, 1);
      gap<S, Writer>();
      A::store(c.y, 1);
    } else {
      const int flag = A::load(c.y);
      gap<S, Reader>();
      r[1] = A::load(c.x);
      r[0] = flag;
    }
  }
};

template <Scope S>
struct ReleaseAcquire {
  static constexpr int roles = 2, results = 2;
  static __device__ void run(int role, Cell& c, int* r) {
    using A = Atomics<S>;
    if (role == 0) {
      A::store(c.x, 1);
      A::release(c.y, 1);
    } else {
      const int flag = A::acquire(c.y);
      r[1] = A::load(c.x);
      r[0] = flag;
    }
  }
};

template <Scope S, Gap G>
struct StoreBuffering {
  static constexpr int roles = 2, results = 2;
  static __device__ void run(int role, Cell& c, int* r) {
    Atomics<S>::store(role == 0 ? c.x : c.y, 1);
    gap<S, G>();
    r[role] = Atomics<S>::load(role == 0 ? c.y : c.x);
  }
};

template <Scope S, Gap G>
struct LoadBuffering {
  static constexpr int roles = 2, results = 2;
  static __device__ void run(int role, Cell& c, int* r) {
    const int seen = Atomics<S>::load(role == 0 ? c.y : c.x);
    gap<S, G>();
    Atomics<S>::store(role == 0 ? c.x : c.y, 1);
    r[role] = seen;
  }
};

// Independent reads of independent writes.
template <Scope S, Gap G>
struct Iriw {
  static constexpr int roles = 4, results = 4;
  static __device__ void run(int role, Cell& c, int* r) {
    using A = Atomics<S>;
    if (role < 2) return A::store(role == 0 ? c.x : c.y, 1);
    const int first = A::load(role == 2 ? c.x : c.y);
    gap<S, G>();
    r[2 * role - 3] = A::load(role == 2 ? c.y : c.x);
    r[2 * role - 4] = first;
  }
};

// A thread reads a write, then passes a message on.
template <Scope S, Gap G>
struct Causality {
  static constexpr int roles = 3, results = 3;
  static __device__ void run(int role, Cell& c, int* r) {
    using A = Atomics<S>;
    if (role == 0) return A::store(c.x, 1);
    const int first = A::load(role == 1 ? c.x : c.y);
    gap<S, G>();
    if (role == 1) {
      A::store(c.y, 1);
    } else {
      r[2] = A::load(c.x);
    }
    r[role - 1] = first;
  }
};

template <Scope S>
struct ReadCoherence {
  static constexpr int roles = 2, results = 2;
  static __device__ void run(int role, Cell& c, int* r) {
    using A = Atomics<S>;
    if (role == 0) {
      A::store(c.x, 1);
      A::store(c.x, 2);
    } else {
      const int first = A::load(c.x);
      r[1] = A::load(c.x);
      r[0] = first;
    }
  }
};

template <Scope S>
struct WriteCoherence {
  static constexpr int roles = 2, results = 2;
  static __device__ void run(int role, Cell& c, int* r) {
    Atomics<S>::store(c.x, role + 1);
    r[role] = Atomics<S>::load(c.x);
  }
};

// A third thread makes the released flag 2: by an update, which continues the release sequence, or by a store.
template <Scope S, bool Updates>
struct ReleaseSequence {
  static constexpr int roles = 3, results = 2;
  static __device__ void run(int role, Cell& c, int* r) {
    using A = Atomics<S>;
    if (role == 0) {
      A::store(c.x, 1);
      A::release(c.y, 1);
    } else if (role == 1) {
      if (A::load(c.y) != 1) return;
      if constexpr (Updates) {
        A::add(c.y, 1);
      } else {
        A::store(c.y, 2);
      }
    } else {
      const int flag = A::acquire(c.y);
      r[1] = A::load(c.x);
      r[0] = flag;
    }
  }
};

// Two threads write both variables, in opposite orders.
template <Scope S, Gap G>
struct TwoPlusTwoWrites {
  static constexpr int roles = 2, results = 0, finals = 2;
  static __device__ void run(int role, Cell& c, int*) {
    Atomics<S>::store(role == 0 ? c.x : c.y, 1);
    gap<S, G>();
    Atomics<S>::store(role == 0 ? c.y : c.x, 2);
  }
};

// The test called S: a thread sees the flag, and then writes over the message.
template <Scope S, Gap Writer, Gap Reader>
struct StoreAfterFlag {
  static constexpr int roles = 2, results = 1, finals = 1;
  static __device__ void run(int role, Cell& c, int* r) {
    using A = Atomics<S>;
    if (role == 0) {
      A::store(c.x, 2);
      gap<S, Writer>();
      A::store(c.y, 1);
    } else {
      const int flag = A::load(c.y);
      gap<S, Reader>();
      A::store(c.x, 1);
      r[0] = flag;
    }
  }
};

// A sum and a ticket.
template <Scope S, Gap G>
struct MessageByUpdates {
  static constexpr int roles = 2, results = 2, finals = 1;
  static __device__ void run(int role, Cell& c, int* r) {
    using A = Atomics<S>;
    if (role == 0) {
      A::add(c.x, 1);
      gap<S, G>();
      A::add(c.y, 1);
    } else {
      const int flag = A::add(c.y, 2);
      gap<S, G>();
      r[1] = A::exchange(c.x, 2);
      r[0] = flag;
    }
  }
};

template <Scope S, Gap G>
struct BufferingByUpdates {
  static constexpr int roles = 2, results = 2;
  static __device__ void run(int role, Cell& c, int* r) {
    Atomics<S>::add(role == 0 ? c.x : c.y, 1);
    gap<S, G>();
    r[role] = Atomics<S>::add(role == 0 ? c.y : c.x, 2);
  }
};

// Wherever the store lands, it is not in the middle of an update.
template <Scope S>
struct Atomicity {
  static constexpr int roles = 3, results = 2, finals = 1;
  static __device__ void run(int role, Cell& c, int* r) {
    if (role == 2) return Atomics<S>::store(c.x, 4);
    r[role] = Atomics<S>::add(c.x, role + 1);
  }
};

template <class Test>
constexpr int kFinals = 0;
template <class Test>
requires(Test::finals > 0) constexpr int kFinals<Test> = Test::finals;

// Each role is one lane of its own warp: in the copy's block at block scope, else in a block of its own.
template <Scope S, class Test>
__global__ void run_copies(Cell* cells, unsigned round) {
  if (threadIdx.x % kWarpSize != 0) return;
  const int role = S == Scope::block ? threadIdx.x / kWarpSize : blockIdx.x % Test::roles;
  const unsigned copy = S == Scope::block ? blockIdx.x : blockIdx.x / Test::roles;
  Cell& cell = cells[copy];
  if (round == kOnce) return Test::run(role, cell, cell.result);
  // Start together, then drift apart by a different amount each time.
  atomicAdd(&cell.started, 1);
  for (int polls = 0; polls < 8 && atomicAdd(&cell.started, 0) < Test::roles;) ++polls;
  const unsigned hash = ((copy * kRoles + role) * 2654435761u + round * 40503u) * 2246822519u;
  for (unsigned pause = hash >> 30; pause > 0; --pause) atomicAdd(&cell.started, 0);
  Test::run(role, cell, cell.result);
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "litmus: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

struct Runner {
  unsigned rounds;
  std::vector<Cell> cells;
  std::string only;
  const char* file = nullptr;
  Cell* on_device = nullptr;

  template <Scope S, class Test>
  void run(const char* name) {
    const std::string title = name + std::string(S == Scope::block ? " block" : " device");
    if (file != nullptr && title != only) return;
    const size_t bytes = cells.size() * sizeof(Cell);
    const auto copies = static_cast<unsigned>(cells.size());
    std::map<std::string, long> counts;
    for (unsigned round = 0; round < rounds; ++round) {
      check(cudaMemset(on_device, 0, bytes));
      if (S == Scope::block) {
        run_copies<S, Test><<<copies, Test::roles * kWarpSize>>>(on_device, file != nullptr ? kOnce : round);
      } else {
        run_copies<S, Test><<<copies * Test::roles, 1>>>(on_device, file != nullptr ? kOnce : round);
      }
      check(cudaMemcpy(cells.data(), on_device, bytes, cudaMemcpyDeviceToHost));
      for (const Cell& cell : cells) {
        std::string outcome;
        for (int i = 0; i < Test::results; ++i) outcome += static_cast<char>('0' + cell.result[i]);
        for (int i = 0; i < kFinals<Test>; ++i) outcome += static_cast<char>('0' + (i == 0 ? cell.x : cell.y));
        ++counts[outcome];
      }
    }
    FILE* out = file != nullptr ? std::fopen(file, "a") : stdout;
    std::fputs(title.c_str(), out);
    for (const auto& [outcome, count] : counts) std::fprintf(out, " %s:%ld", outcome.c_str(), count);
    std::fputc('\n', out);
  }

  template <Scope S>
  void run_all() {
    using enum Gap;
    run<S, MessagePassing<S, nothing, nothing>>("message-passing");
    run<S, MessagePassing<S, fence_sc, nothing>>("message-passing+writer-fence");
    run<S, MessagePassing<S, nothing, fence_sc>>("message-passing+reader-fence");
    run<S, MessagePassing<S, fence, fence>>("message-passing+fences");
    run<S, MessagePassing<S, block_fence_sc, block_fence_sc>>("message-passing+block-fences");
    run<S, ReleaseAcquire<S>>("message-passing+release-acquire");
    run<S, StoreBuffering<S, nothing>>("store-buffering");
    run<S, StoreBuffering<S, fence>>("store-buffering+fences");
    run<S, StoreBuffering<S, fence_sc>>("store-buffering+sc-fences");
    run<S, StoreBuffering<S, block_fence_sc>>("store-buffering+block-fences");
    run<S, LoadBuffering<S, nothing>>("load-buffering");
    run<S, LoadBuffering<S, fence>>("load-buffering+fences");
    run<S, Iriw<S, nothing>>("iriw");
    run<S, Iriw<S, fence>>("iriw+fences");
    run<S, Iriw<S, fence_sc>>("iriw+sc-fences");
    run<S, Causality<S, nothing>>("causality");
    run<S, Causality<S, fence>>("causality+fences");
    run<S, ReadCoherence<S>>("read-coherence");
    run<S, WriteCoherence<S>>("write-coherence");
    run<S, ReleaseSequence<S, true>>("release-sequence");
    run<S, ReleaseSequence<S, false>>("release-sequence+store");
    run<S, TwoPlusTwoWrites<S, nothing>>("2+2w");
    run<S, TwoPlusTwoWrites<S, fence>>("2+2w+fences");
    run<S, TwoPlusTwoWrites<S, fence_sc>>("2+2w+sc-fences");
    run<S, StoreAfterFlag<S, nothing, nothing>>("s");
    run<S, StoreAfterFlag<S, fence, nothing>>("s+writer-fence");
    run<S, StoreAfterFlag<S, fence, fence>>("s+fences");
    run<S, StoreAfterFlag<S, block_fence_sc, block_fence_sc>>("s+block-fences");
    run<S, MessageByUpdates<S, nothing>>("message-by-updates");
    run<S, MessageByUpdates<S, fence>>("message-by-updates+fences");
    run<S, BufferingByUpdates<S, nothing>>("buffering-by-updates");
    run<S, BufferingByUpdates<S, fence_sc>>("buffering-by-updates+sc-fences");
    run<S, Atomicity<S>>("atomicity");
  }
};

}  // namespace

int main(int argc, char** argv) {
  Runner runner = argc == 4 ? Runner{1, std::vector<Cell>(1), argv[2], argv[3]}
                            : Runner{argc > 1 ? static_cast<unsigned>(std::stoi(argv[1])) : 1,
                                     std::vector<Cell>(argc > 2 ? std::stoi(argv[2]) : 64)};
  check(cudaMalloc(&runner.on_device, runner.cells.size() * sizeof(Cell)));
  runner.run_all<Scope::block>();
  runner.run_all<Scope::device>();
  check(cudaFree(runner.on_device));
}
