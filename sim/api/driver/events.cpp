// Events.
#include "sim/api/driver/driver.h"

namespace simtcheck::sim::api::driver {
namespace {

using host::Event;

CUresult cuEventCreate(CUevent* handle, unsigned flags) {
  return serve(__func__, [&] {
    require(handle != nullptr);
    *handle = lend(context().create<Event>(is_timed(flags)));
  });
}

CUresult cuEventDestroy(CUevent event) {
  return serve(__func__, [&] { host::destroy(find<Event>(event)); });
}

CUresult cuEventRecord(CUevent event, CUstream on) {
  return serve(__func__, [&] { stream(on).record(caller(), handle_of(event)); });
}

CUresult cuEventQuery(CUevent event) {
  return serve(__func__, [&] { return readiness(find<Event>(event).query(caller())); });
}

CUresult cuEventSynchronize(CUevent event) {
  return serve(__func__, [&] { find<Event>(event).synchronize(caller()); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return serve(__func__, [&] { return get_elapsed_time(milliseconds, start, end); });
}

}  // namespace

EntryPoints event_functions() {
  return {
      SIMTCHECK_ENTRY_POINT(cuEventCreate),      SIMTCHECK_ENTRY_POINT(cuEventDestroy),
      SIMTCHECK_ENTRY_POINT(cuEventRecord),      SIMTCHECK_ENTRY_POINT(cuEventQuery),
      SIMTCHECK_ENTRY_POINT(cuEventSynchronize), SIMTCHECK_ENTRY_POINT(cuEventElapsedTime),
  };
}

}  // namespace simtcheck::sim::api::driver
