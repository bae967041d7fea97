// What simtcheck's own headers look up at run time.
#include "sim/journal/control.h"

#include "sim/api/conversions.h"
#include "sim/host/allocations.h"
#include "sim/journal/json.h"

namespace simtcheck::sim::api {

SIMTCHECK_EXPORT const char* simtcheck_sim_begin(const char* options_json) {
  static std::string message;
  const host::CallLock lock(caller());
  try {
    process().begin(from_json_text<Options>(options_json ? options_json : "", "options"));
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
  caller().pop_all();
  last_error() = Error::none;
  return nullptr;
}

SIMTCHECK_EXPORT const char* simtcheck_sim_outcome() {
  static std::string text;
  caller().enter(__func__, Sticky::fails, [] { process().drain(); });
  const host::CallLock lock(caller());
  text = to_json_text(process().run.outcome(process().loose_ends()));
  return text.c_str();
}

// See simtcheck/pool.h. `on` points to a cudaStream_t, or is null.
SIMTCHECK_EXPORT void simtcheck_sim_mark_pool(const void* block, size_t size, int allocated, const void* const* on) {
  if (!block || (allocated && size == 0)) return;
  remember(caller().enter(allocated ? "mark_allocated" : "mark_freed", Sticky::fails, [&] {
    const auto order = on ? std::optional(handle_of(*on)) : std::nullopt;
    host::mark_block(caller(), address_of(block), size, allocated != 0, order);
  }));
}

}  // namespace simtcheck::sim::api
