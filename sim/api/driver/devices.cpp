// Starting the driver, and describing devices.
#include <algorithm>
#include <cstdio>

#include "sim/api/device_attributes.h"
#include "sim/api/driver/driver.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::api::driver {
namespace {

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }

CUresult cuDriverGetVersion(int* version) {
  return serve_always(__func__, [&] { given(version) = driver_version(); });
}

CUresult cuDeviceGetCount(int* count) {
  return serve_always(__func__, [&] { given(count) = process().device_count(); });
}

CUresult cuDeviceGet(CUdevice* found, int ordinal) {
  return serve_always(__func__, [&] { given(found) = device(ordinal).ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice ordinal) {
  return serve_always(__func__, [&] {
    require_device(ordinal);
    std::snprintf(&given(name), std::max(size, 0), "%s", host::h100::kName);
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute number, CUdevice ordinal) {
  return serve_always(__func__, [&] { given(value) = attribute(device(ordinal), number); });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice ordinal, CUdevice peer) {
  return serve_always(__func__, [&] {
    require_device(ordinal);
    require_device(peer);
    given(can) = 0;
  });
}

}  // namespace

EntryPoints device_functions() {
  return {
      SIMTCHECK_ENTRY_POINT(cuInit),
      SIMTCHECK_ENTRY_POINT(cuDriverGetVersion),
      SIMTCHECK_ENTRY_POINT(cuDeviceGetCount),
      SIMTCHECK_ENTRY_POINT(cuDeviceGet),
      SIMTCHECK_ENTRY_POINT(cuDeviceGetName),
      SIMTCHECK_ENTRY_POINT(cuDeviceGetAttribute),
      SIMTCHECK_ENTRY_POINT(cuDeviceCanAccessPeer),
  };
}

}  // namespace simtcheck::sim::api::driver
