// The driver's descriptions of a copy. A graph node may hold one in a struct that is otherwise the runtime's.
#pragma once

#include <cuda.h>

#include "sim/api/conversions.h"
#include "sim/host/arrays.h"
#include "sim/host/copies.h"

namespace simtcheck::sim::api {

// For CUDA_MEMCPY3D and CUDA_MEMCPY3D_PEER, whose fields have the same names.
template <class Copy>
host::CopyWork copy_work(const Copy& copy) {
  const host::Extent extent{copy.WidthInBytes, copy.Height, copy.Depth};
  const auto side = [&](CUmemorytype type, const void* on_host, CUdeviceptr on_device, CUarray array,
                        host::Place place) {
    require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
    if (type == CU_MEMORYTYPE_ARRAY) return find<host::Array>(array).place(place.corner, extent);
    place.base = type == CU_MEMORYTYPE_HOST ? address_of(on_host) : on_device;
    require(type != CU_MEMORYTYPE_DEVICE || extent.empty() || process().system().find_allocation(on_device));
    if (place.pitch == 0) place.pitch = place.corner[0] + extent.width;
    if (place.rows_in_slice == 0) place.rows_in_slice = place.corner[1] + extent.height;
    return place;
  };
  return host::copy_work(process(),
                         {side(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray,
                               {0, copy.dstPitch, 0, copy.dstHeight, {copy.dstXInBytes, copy.dstY, copy.dstZ}}),
                          side(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray,
                               {0, copy.srcPitch, 0, copy.srcHeight, {copy.srcXInBytes, copy.srcY, copy.srcZ}}),
                          extent});
}

}  // namespace simtcheck::sim::api
