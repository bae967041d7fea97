// What simtcheck's own headers look up at run time.
#include "sim/journal/control.h"

#include "sim/api/simulation.h"
#include "sim/api/streams.h"
#include "sim/api/waiting.h"
#include "sim/journal/json.h"

namespace simtcheck::sim::runtime {

SIMTCHECK_EXPORT const char* simtcheck_sim_begin(const char* options_json) {
  static std::string message;
  const CallLock lock;
  try {
    simulation().begin(from_json_text<Options>(options_json ? options_json : "", "options"));
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
  host_thread().last_error = cudaSuccess;
  return nullptr;
}

SIMTCHECK_EXPORT const char* simtcheck_sim_outcome() {
  static std::string text;
  const cudaError_t last_error = host_thread().last_error;
  api(__func__, [] { wait_for(device().clock()); });
  host_thread().last_error = last_error;
  const CallLock lock;
  text = to_json_text(simulation().outcome());
  return text.c_str();
}

// See simtcheck/pool.h.
SIMTCHECK_EXPORT void simtcheck_sim_mark_pool(const void* block, size_t size, int allocated, const cudaStream_t* on) {
  if (!block || (allocated && size == 0)) return;
  api(allocated ? "mark_allocated" : "mark_freed", [&] {
    const auto mark = [=, address = address_of(block), site = current_call().site] {
      allocated ? device().mark_allocated(address, size, site) : device().mark_freed(address, site);
    };
    on ? stream(*on).submit(HostWork{mark}) : mark();
  });
}

}  // namespace simtcheck::sim::runtime
