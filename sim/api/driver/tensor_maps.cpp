// Describing tensors for bulk copies.
#include <cstring>
#include <utility>

#include "sim/api/driver/driver.h"
#include "sim/exec/tensor_map.h"

namespace simtcheck::sim::api::driver {
namespace {

template <class Field>
void set(Field& field, int64_t value) {
  require(std::in_range<Field>(value));
  field = static_cast<Field>(value);
}

struct Layout {
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapFloatOOBfill fill;
};

TensorMap tensor(CUtensorMapDataType type, cuuint32_t rank, void* address, const cuuint64_t* sizes,
                 const cuuint64_t* strides, const cuuint32_t* steps, const Layout& layout) {
  TensorMap map{.address = address_of(address)};
  require(rank >= 1 && rank <= map.box.size() && sizes && steps && (strides || rank == 1) &&
          type <= CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ);
  map.type = static_cast<TensorMap::Type>(type);
  set(map.last_axis, rank - 1);
  set(map.interleave, layout.interleave);
  set(map.swizzle, layout.swizzle);
  set(map.fills_with_nan, layout.fill);
  require(map.interleave == 0 || rank >= 3);
  for (uint32_t axis = 0; axis < rank; ++axis) {
    set(map.last_index[axis], static_cast<int64_t>(sizes[axis] - 1));
    set(map.steps[axis], steps[axis]);
    if (axis > 0) map.strides[axis - 1] = strides[axis - 1];
  }
  return map;
}

void store(CUtensorMap* to, const TensorMap& map) {
  require(to && address_of(to) % TensorMap::kAlignment == 0 && !map.fault());
  std::memset(to, 0, TensorMap::kSize);
  std::memcpy(to, &map, sizeof map);
}

}  // namespace

SIMTCHECK_EXPORT CUresult cuTensorMapEncodeTiled(CUtensorMap* to, CUtensorMapDataType type, cuuint32_t rank,
                                                 void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                                 const cuuint32_t* box, const cuuint32_t* steps,
                                                 CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                                 CUtensorMapL2promotion, CUtensorMapFloatOOBfill fill) {
  return serve(__func__, [&] {
    TensorMap map = tensor(type, rank, address, sizes, strides, steps, {interleave, swizzle, fill});
    for (uint32_t axis = 0; axis < rank; ++axis) set(map.box[axis], given(box, rank)[axis]);
    store(to, map);
  });
}

SIMTCHECK_EXPORT CUresult cuTensorMapEncodeIm2col(CUtensorMap* to, CUtensorMapDataType type, cuuint32_t rank,
                                                  void* address, const cuuint64_t* sizes, const cuuint64_t* strides,
                                                  const int* lower, const int* upper, cuuint32_t channels,
                                                  cuuint32_t pixels, const cuuint32_t* steps,
                                                  CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                                  CUtensorMapL2promotion, CUtensorMapFloatOOBfill fill) {
  return serve(__func__, [&] {
    TensorMap map = tensor(type, rank, address, sizes, strides, steps, {interleave, swizzle, fill});
    require(rank >= 3 && lower && upper);
    map.is_im2col = 1;
    set(map.box[0], channels);
    set(map.box[1], pixels);
    const int reach = 1 << (16 / (rank - 2) - 1);
    for (uint32_t axis = 0; axis < rank - 2; ++axis) {
      require(std::min(lower[axis], upper[axis]) >= -reach && std::max(lower[axis], upper[axis]) < reach);
      require(static_cast<int64_t>(sizes[axis + 1]) + upper[axis] > lower[axis]);
      set(map.lower[axis], lower[axis]);
      set(map.upper[axis], upper[axis]);
    }
    store(to, map);
  });
}

SIMTCHECK_EXPORT CUresult cuTensorMapReplaceAddress(CUtensorMap* to, void* address) {
  return serve(__func__, [&] {
    TensorMap map;
    std::memcpy(static_cast<void*>(&map), &given(to), sizeof map);
    map.address = address_of(address);
    store(to, map);
  });
}

}  // namespace simtcheck::sim::api::driver
