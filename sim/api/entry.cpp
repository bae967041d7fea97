#include "sim/api/entry.h"

#include <fmt/core.h>

#include "sim/api/simulation.h"
#include "sim/api/waiting.h"

namespace simtcheck::sim::runtime {
namespace {

cudaError_t attempt(const char* function, Sticky sticky, cudaError_t (*body)(const void*), const void* captures) {
  try {
    if (sticky == Sticky::fails && simulation().sticky_error() != cudaSuccess) return simulation().sticky_error();
    return body(captures);
  } catch (const Failure& failure) {
    return failure.error;
  } catch (const Refused& refused) {
    simulation().refuse({refused.what(), refused.source});
  } catch (const std::bad_alloc&) {
    simulation().refuse({fmt::format("the simulator ran out of memory in {}", function)});
  } catch (const std::exception& error) {
    simulation().refuse({fmt::format("the simulator failed in {}: {}", function, error.what())});
  }
  return simulation().sticky_error();
}

}  // namespace

HostThread& host_thread() {
  thread_local HostThread state;
  return state;
}

cudaError_t detail::enter(const char* function, Sticky sticky, cudaError_t (*body)(const void*), const void* captures) {
  HostThread& thread = host_thread();
  // Only a host function can call us while a call is under way.
  if (thread.function) return thread.last_error = cudaErrorNotPermitted;
  const CallLock lock;
  thread.function = function;
  const cudaError_t error = attempt(function, sticky, body, captures);
  thread.function = nullptr;
  simulation().stop_if_hung();
  if (error != cudaSuccess && error != cudaErrorNotReady) thread.last_error = error;
  return error;
}

}  // namespace simtcheck::sim::runtime
