// What a step does that reaches beyond its thread's registers. The decoder names it, and sim/exec carries it out.
#pragma once

#include <cstdint>

namespace simtcheck::sim {

enum class Action : uint8_t {
  none,  // The step computes with a handler from sim/isa, or its Flow says all.

  // Outputs, then the address, then the data. The immediate is the address's offset. A load or store whose shared
  // addresses are hoisted may have their pattern as a last input.
  load,
  store,
  update,
  describe_pattern,
  load_parameter,
  fence,
  is_in_space,
  read_special,

  // Every address of these is generic.
  discard,
  mbarrier,
  mbarrier_pending_count,
  async_copy,
  bulk_copy,
  // The immediate's lowest bit says bulk, and the rest how many groups may be left.
  async_commit,
  async_wait,

  // The last input of these is each lane's mask.
  shuffle,
  match,
  match_wide,
  redux,
  redux_signed,
  vote,
  elect,
  warp_sync,

  active_mask,
  grid_wait,
  grid_signal,

  stack_allocate,
  stack_restore,
  sleep,
  trap,
  refuse,

  // The functions that the PTX ABI leaves to the driver. The slots are the result, and then the arguments.
  print,
  fail_assertion,
  heap_allocate,
  heap_free,
};

constexpr uint32_t kWidestAccess = 32;

// These go in a step's immediate.
enum class ShuffleMode : uint8_t { up, down, butterfly, index };
enum class VoteMode : uint8_t { all, any, uniform, ballot };
enum class Reduction : uint8_t { add, min, max, bit_and, bit_or, bit_xor };

struct MbarrierAction {
  enum class Type : uint8_t { init, inval, expect_tx, complete_tx, arrive, wait, wait_parity, copies_arrive };
  Type type = Type::init;
  bool drops = false;    // Later phases expect fewer arrivals.
  bool expects = false;  // The amount is bytes to expect, and the arrival is one.
  bool counts = false;   // Of copies_arrive: .noinc.
};

// What a special register holds. The immediate picks an axis, a shift or a constant's value.
enum class Special : uint8_t {
  constant,
  never,
  lane_index,
  lane_mask,  // Bits 0, 1 and 2 take in the lower lanes, the lane itself and the higher ones.
  warp_index,
  thread_index,
  block_size,
  block_index,
  grid_size,
  grid_id,
  grid_barrier,
  multiprocessor,
  multiprocessors,
  shared_size,  // With the static variables, or without.
  cycles,
  nanoseconds,
};

}  // namespace simtcheck::sim
