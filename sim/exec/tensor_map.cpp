#include "sim/exec/tensor_map.h"

namespace simtcheck::sim {

uint32_t TensorMap::element_size() const {
  constexpr uint32_t kSizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return kSizes[static_cast<int>(type)];
}

uint64_t TensorMap::box_bytes() const {
  uint64_t bytes = element_size();
  for (uint32_t axis = 0; axis < (is_im2col ? 2 : rank()); ++axis) bytes *= count(axis);
  return bytes;
}

const char* TensorMap::fault() const {
  constexpr uint64_t kLargestBox = 228 << 10;
  if (type > Type::tf32_ftz || rank() > box.size() || swizzle > 3 || interleave > 2 || fills_with_nan > 1 ||
      is_im2col > 1)
    return "it is no tensor map";
  if (address % 16 != 0) return "its address is not a multiple of 16";
  for (uint32_t axis = 0; axis < rank(); ++axis) {
    if (steps[axis] < 1 || steps[axis] > 8) return "an element stride is not from 1 to 8";
    if (axis > 0 && (strides[axis - 1] % 16 != 0 || strides[axis - 1] >> 40 != 0))
      return "a stride is not a multiple of 16 below 2^40";
    if (is_im2col && axis > 1) continue;
    if (box[axis] < 1 || box[axis] > (is_im2col && axis == 1 ? 1024 : 256)) return "its box is empty or too long";
  }
  const uint32_t row = box[0] * element_size();
  if (interleave == 0 && row % 16 != 0) return "a row of its box is not a multiple of 16 bytes";
  if (interleave == 0 && swizzle != 0 && row > span()) return "a row of its box is longer than its swizzle";
  if (fills_with_nan != 0 && type < Type::f16) return "it fills integers with NaN";
  return box_bytes() > kLargestBox ? "its box is larger than shared memory" : nullptr;
}

}  // namespace simtcheck::sim
