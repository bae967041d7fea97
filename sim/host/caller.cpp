#include "sim/host/caller.h"

#include <fmt/format.h>

#include "sim/base/refused.h"

namespace simtcheck::sim::host {
namespace {

Error attempt(Run& run, const char* function, Sticky sticky, Error (*body)(const void*), const void* captures) {
  try {
    if (sticky == Sticky::fails && run.sticky_error() != Error::none) return run.sticky_error();
    return body(captures);
  } catch (const Failure& failure) {
    return failure.error;
  } catch (const Refused& refused) {
    run.refuse({refused.what(), refused.source});
  } catch (const std::bad_alloc&) {
    run.refuse({fmt::format("the simulator ran out of memory in {}", function)});
  } catch (const std::exception& error) {
    run.refuse({fmt::format("the simulator failed in {}: {}", function, error.what())});
  }
  return run.sticky_error();
}

}  // namespace

Caller::Caller(Process& process)
    : process(process), id(process.waiting.take_thread_id()), current_(&process.device(0).primary) {}

Error Caller::enter(const char* function, Sticky sticky, Error (*body)(const void*), const void* captures) {
  // Only a host function can call us while a call is under way.
  if (is_in_call()) return Error::not_permitted;
  const CallLock lock(*this);
  function_ = function;
  const Error error = attempt(process.run, function, sticky, body, captures);
  function_ = nullptr;
  process.run.stop_if_hung();
  return error;
}

void Caller::refuse(const std::string& message) const {
  throw Refused(message, process.run.sites().resolve(call().site));
}

}  // namespace simtcheck::sim::host
