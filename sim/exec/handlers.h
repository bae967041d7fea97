// The instructions that reach beyond a thread's registers: see Action for their operands. Each is passed a Context as
// its Registers.
#pragma once

#include "sim/decode/code.h"

namespace simtcheck::sim {

// Where `observed` is false, accesses may go unannounced.
Binder binder(bool observed);
// Observed, and strong accesses go to the Director.
Handler bind_directed(const Step& step);

Handler load_handler(const MemoryForm& form, bool observed);
Handler store_handler(const MemoryForm& form, bool observed);
void store_strongly(const Instruction& instruction, Registers& registers, LaneMask active);  // With observers.
Handler update_handler(const AtomicForm& form, bool observed);
Handler pattern_handler();
Handler parameter_handler(const MemoryForm& form);
Handler special_register_handler(Special special, Width width);
void fence(const Instruction& instruction, Registers& registers, LaneMask active);
void proxy_fence(const Instruction& instruction, Registers& registers, LaneMask active);
void init_fence(const Instruction& instruction, Registers& registers, LaneMask active);
void is_in_space(const Instruction& instruction, Registers& registers, LaneMask active);

void discard(const Instruction& instruction, Registers& registers, LaneMask active);
void grid_wait(const Instruction& instruction, Registers& registers, LaneMask active);
void grid_signal(const Instruction& instruction, Registers& registers, LaneMask active);

void map_to_rank(const Instruction& instruction, Registers& registers, LaneMask active);
void rank_of_address(const Instruction& instruction, Registers& registers, LaneMask active);
void cluster_arrive(const Instruction& instruction, Registers& registers, LaneMask active);
void cluster_wait(const Instruction& instruction, Registers& registers, LaneMask active);

void set_registers(const Instruction& instruction, Registers& registers, LaneMask active);
void meet_for_product(const Instruction& instruction, Registers& registers, LaneMask active);
void issue_product(const Instruction& instruction, Registers& registers, LaneMask active);
void commit_products(const Instruction& instruction, Registers& registers, LaneMask active);
void await_products(const Instruction& instruction, Registers& registers, LaneMask active);
void touch_fragments(const Instruction& instruction, Registers& registers, LaneMask active);

void fetch_texture(const Instruction& instruction, Registers& registers, LaneMask active);
void locate_in_surface(const Instruction& instruction, Registers& registers, LaneMask active);
void measure_image(const Instruction& instruction, Registers& registers, LaneMask active);
void mbarrier(const Instruction& instruction, Registers& registers, LaneMask active);
void mbarrier_pending_count(const Instruction& instruction, Registers& registers, LaneMask active);
void async_copy(const Instruction& instruction, Registers& registers, LaneMask active);
void bulk_copy(const Instruction& instruction, Registers& registers, LaneMask active);
void tensor_copy(const Instruction& instruction, Registers& registers, LaneMask active);
void edit_tensor_map(const Instruction& instruction, Registers& registers, LaneMask active);
void store_and_signal(const Instruction& instruction, Registers& registers, LaneMask active);
void async_commit(const Instruction& instruction, Registers& registers, LaneMask active);
void async_wait(const Instruction& instruction, Registers& registers, LaneMask active);

// `active` may hold several groups of lanes; each lane's own mask says which is its.
Handler shuffle_handler(ShuffleMode mode);
Handler match_handler(bool wide);
Handler redux_handler(bool is_signed);
void vote(const Instruction& instruction, Registers& registers, LaneMask active);
void elect(const Instruction& instruction, Registers& registers, LaneMask active);
void warp_sync(const Instruction& instruction, Registers& registers, LaneMask active);
void active_mask(const Instruction& instruction, Registers& registers, LaneMask active);

void stack_allocate(const Instruction& instruction, Registers& registers, LaneMask active);
void stack_restore(const Instruction& instruction, Registers& registers, LaneMask active);
void sleep_for(const Instruction& instruction, Registers& registers, LaneMask active);
void print(const Instruction& instruction, Registers& registers, LaneMask active);
void heap_allocate(const Instruction& instruction, Registers& registers, LaneMask active);
void heap_free(const Instruction& instruction, Registers& registers, LaneMask active);
void device_runtime(const Instruction& instruction, Registers& registers, LaneMask active);
[[noreturn]] void fail_assertion(const Instruction& instruction, Registers& registers, LaneMask active);
[[noreturn]] void trap(const Instruction& instruction, Registers& registers, LaneMask active);
[[noreturn]] void refuse(const Instruction& instruction, Registers& registers, LaneMask active);

}  // namespace simtcheck::sim
