// Starting the driver, describing devices, and naming errors.
#include <algorithm>
#include <cstdio>

#include "sim/api/device_attributes.h"
#include "sim/api/driver/driver.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::api::driver {
namespace {

struct ErrorName {
  int code;
  const char* name;
};

constexpr ErrorName kErrorNames[] = {
#include "driver_errors.inc"
};

const char* name_of(CUresult error) {
  notice(error, false);
  const auto* found = std::ranges::find(kErrorNames, static_cast<int>(error), &ErrorName::code);
  return found == std::end(kErrorNames) ? nullptr : found->name;
}

template <class T>
CUresult answer(T* place, T value) {
  if (place) *place = value;
  return place && value ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

}  // namespace

SIMTCHECK_EXPORT CUresult cuInit(unsigned flags) {
  return codes_of(caller().enter(__func__, Sticky::ignored, [&] { require(flags == 0); })).driver;
}

SIMTCHECK_EXPORT CUresult cuDriverGetVersion(int* version) { return answer(version, driver_version()); }
SIMTCHECK_EXPORT CUresult cuGetErrorName(CUresult error, const char** name) { return answer(name, name_of(error)); }
SIMTCHECK_EXPORT CUresult cuGetErrorString(CUresult error, const char** text) {
  return answer(text, name_of(error) ? text_of(error).message : nullptr);
}

SIMTCHECK_EXPORT CUresult cuDeviceGet(CUdevice* found, int ordinal) {
  return serve_always(__func__, [&] { given(found) = device(ordinal).ordinal; });
}

SIMTCHECK_EXPORT CUresult cuDeviceGetName(char* name, int size, CUdevice ordinal) {
  return serve_always(__func__, [&] {
    require_device(ordinal);
    std::snprintf(&given(name), std::max(size, 0), "%s", host::h100::kName);
  });
}

SIMTCHECK_EXPORT CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice ordinal) {
  return serve_always(__func__, [&] { std::ranges::copy(uuid_of(device(ordinal)), given(uuid).bytes); });
}

SIMTCHECK_EXPORT CUresult cuDeviceTotalMem_v2(size_t* bytes, CUdevice ordinal) {
  return serve_always(__func__, [&] {
    require_device(ordinal);
    given(bytes) = host::h100::kMemoryBytes;
  });
}

SIMTCHECK_EXPORT CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice ordinal) {
  return serve_always(__func__, [&] {
    given(major) = attribute(device(ordinal), CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    given(minor) = attribute(device(ordinal), CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  });
}

}  // namespace simtcheck::sim::api::driver
