// The driver's log, in which the simulator writes nothing. These are newer than the oldest headers that build it.
#include "sim/api/entry.h"

namespace simtcheck::sim::api::driver {

SIMTCHECK_EXPORT int cuLogsRegisterCallback(void* callback, void* /*data*/, void** handle) {
  set_if_given(handle, callback);
  return callback ? 0 : 1;
}

SIMTCHECK_EXPORT int cuLogsUnregisterCallback(void* handle) { return handle ? 0 : 1; }

}  // namespace simtcheck::sim::api::driver
