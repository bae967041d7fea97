// Runs a small program on the device.
#include "tests/search/small_program.h"

namespace simtcheck::test {
namespace {

#define IN_ORDER(before, strong, after, ...)               \
  if (orders) {                                            \
    asm volatile(before strong ".gpu" after __VA_ARGS__);  \
  } else {                                                 \
    asm volatile(before ".relaxed.gpu" after __VA_ARGS__); \
  }

__device__ int load(int* at, bool orders) {
  int seen = 0;
  IN_ORDER("ld", ".acquire", ".b32 %0, [%1];", : "=r"(seen) : "l"(at) : "memory")
  return seen;
}

__device__ void store(int* at, int value,
                      bool orders){IN_ORDER("st", ".release", ".b32 [%0], %1;", ::"l"(at), "r"(value)
                                            : "memory")}

__device__ int swap_if_zero(int* at, int value, bool orders) {
  int seen = 0;
  IN_ORDER("atom", ".acq_rel", ".cas.b32 %0, [%1], 0, %2;", : "=r"(seen) : "l"(at), "r"(value) : "memory")
  return seen;
}

__device__ int carry_out(const Program& program, const Operation& operation, int* words) {
  int* const at = words + operation.word;
  const bool orders = operation.orders;
  const int value = operation.value;
  int seen = 0;
  switch (operation.code) {
    case Code::load:
      return load(at, orders);
    case Code::store:
    case Code::clear:
      store(at, operation.code == Code::store ? value : 0, orders);
      break;
    case Code::add:
      IN_ORDER("atom", ".acq_rel", ".add.s32 %0, [%1], %2;", : "=r"(seen) : "l"(at), "r"(value) : "memory")
      break;
    case Code::exchange:
      IN_ORDER("atom", ".acq_rel", ".exch.b32 %0, [%1], %2;", : "=r"(seen) : "l"(at), "r"(value) : "memory")
      break;
    case Code::swap_if_zero:
      return swap_if_zero(at, value, orders);
    case Code::reduce:
      IN_ORDER("red", ".release", ".add.s32 [%0], %1;", ::"l"(at), "r"(value) : "memory")
      break;
    case Code::fence:
      asm volatile("fence.acq_rel.gpu;" ::: "memory");
      break;
    case Code::fence_sc:
      asm volatile("fence.sc.gpu;" ::: "memory");
      break;
    case Code::plain_load:
      return *at;
    case Code::plain_store:
      *at = value;
      break;
    case Code::skip_if_zero:
      break;
    case Code::await:
      while (seen == 0) seen = load(at, orders);
      break;
    case Code::await_either:
      while (seen == 0) {
        seen = load(at, orders);
        seen += load(words + 1 - operation.word, orders);
      }
      break;
    case Code::lock:
      while (swap_if_zero(at, value, orders) != 0) continue;
      break;
    case Code::await_together:
      for (bool is_over = false; !is_over;) {
        seen = load(at, orders);
        is_over = program.placement == Placement::warps ? __syncthreads_or(seen) != 0
                                                        : __any_sync((1U << program.threads) - 1, seen) != 0;
      }
      break;
  }
  return seen;
}

__global__ void interpret(const __grid_constant__ Program program, Memory* memory) {
  const unsigned spacing = program.placement == Placement::warps ? 32 : 1;
  if (threadIdx.x % spacing != 0) return;
  const unsigned thread = blockIdx.x + threadIdx.x / spacing;
  for (int index = 0, last = 0; index < program.lengths[thread]; ++index) {
    const Operation& operation = program.operations[thread][index];
    const bool skips = operation.code == Code::skip_if_zero && last == 0;
    last = memory->results[thread][index] = carry_out(program, operation, memory->words);
    index += skips ? 1 : 0;
  }
}

}  // namespace

bool run_on_device(const Program& program, Memory& memory) {
  const bool in_blocks = program.placement == Placement::blocks;
  const int threads = program.threads * (program.placement == Placement::warps ? 32 : 1);
  Memory* on_device = nullptr;
  cudaMalloc(&on_device, sizeof(Memory));
  cudaMemset(on_device, 0, sizeof(Memory));
  interpret<<<in_blocks ? threads : 1, in_blocks ? 1 : threads>>>(program, on_device);
  return cudaMemcpy(&memory, on_device, sizeof(Memory), cudaMemcpyDeviceToHost) == cudaSuccess;
}

}  // namespace simtcheck::test
