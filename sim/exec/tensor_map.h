// The 128 bytes of a tensor map. NVIDIA does not say how they are laid out, so this layout is our own.
#pragma once

#include <array>
#include <cstdint>

namespace simtcheck::sim {

struct TensorMap {
  // Numbered as the driver's are.
  enum class Type : uint8_t { u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz };

  static constexpr uint32_t kSize = 128;
  static constexpr uint32_t kAlignment = 64;

  uint32_t rank() const { return last_axis + 1U; }
  uint64_t size(uint32_t axis) const { return uint64_t{last_index[axis]} + 1; }
  uint32_t span() const { return 16U << swizzle; }
  uint32_t element_size() const;
  // How many elements a copy moves along an axis of the box. The first axis has no stride.
  uint32_t count(uint32_t axis) const {
    return is_im2col || axis == 0 ? box[axis] : (box[axis] + steps[axis] - 1U) / steps[axis];
  }
  uint64_t box_bytes() const;
  // What is wrong with it, or null.
  const char* fault() const;

  uint64_t address = 0;
  uint64_t unused = 0;  // Programs clear a bit here, to get round a fault of some drivers.
  std::array<uint64_t, 4> strides{};
  std::array<uint32_t, 5> last_index{};
  std::array<uint16_t, 5> box{};  // For im2col, the channels and the pixels.
  std::array<int16_t, 3> lower{};
  std::array<int16_t, 3> upper{};
  std::array<uint8_t, 5> steps{};
  Type type = Type::u8;
  uint8_t last_axis = 0;
  uint8_t interleave = 0;
  uint8_t swizzle = 0;
  uint8_t fills_with_nan = 0;
  uint8_t is_im2col = 0;
};
static_assert(sizeof(TensorMap) <= TensorMap::kSize);

}  // namespace simtcheck::sim
