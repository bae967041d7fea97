// The observers. To add one, write a file in this folder with a function that adds it to a machine, and name that
// function here. They hear each event in this order.
#pragma once

namespace simtcheck::sim {

struct Machine;

// clang-format off
#define SIMTCHECK_OBSERVERS(OBSERVER) \
  OBSERVER(check_races)               \
  OBSERVER(check_undefined_values)    \
  OBSERVER(check_bounds)              \
  OBSERVER(check_alignment)           \
  OBSERVER(check_lifetimes)           \
  OBSERVER(check_shared_lifetimes)    \
  OBSERVER(check_fragments)           \
  OBSERVER(check_library_inputs)      \
  OBSERVER(check_host_accesses)       \
  OBSERVER(check_barriers)            \
  OBSERVER(check_skipped_barriers)    \
  OBSERVER(check_mbarriers)           \
  OBSERVER(check_warps)               \
  OBSERVER(check_hangs)               \
  OBSERVER(check_determinacy)         \
  OBSERVER(note_values_of_choices)    \
  OBSERVER(list_watched_accesses)     \
  OBSERVER(profile_requests)          \
  OBSERVER(count_steps)
// clang-format on

#define SIMTCHECK_DECLARE(add) void add(Machine& machine);
SIMTCHECK_OBSERVERS(SIMTCHECK_DECLARE)
#undef SIMTCHECK_DECLARE

// Adds those that the machine's options ask for.
inline void add_observers(Machine& machine) {
#define SIMTCHECK_CALL(add) add(machine);
  SIMTCHECK_OBSERVERS(SIMTCHECK_CALL)
#undef SIMTCHECK_CALL
}

}  // namespace simtcheck::sim
