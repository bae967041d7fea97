// What a texture or surface object stands for. An array is ordinary device memory, row after row.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/isa/texel.h"

namespace simtcheck::sim {

struct ImageLevel {
  uint64_t address = 0;
  uint64_t pitch = 0;
  std::array<uint32_t, 3> size{1, 1, 1};  // Layers and a cube's faces go along the last axis.
};

struct Image {
  enum class Addressing : uint8_t { wrap, clamp, mirror, border };

  std::vector<ImageLevel> levels;
  isa::TexelFormat format;
  bool is_surface = false;
  bool is_linear = false;  // A plain buffer, which gives 0 outside.
  std::array<Addressing, 3> addressing{};
  std::array<float, 4> border{};
  bool filters = false;
  bool normalises_coordinates = false;
  bool normalises_values = false;
  bool blends_levels = false;
  float level_bias = 0;
  float lowest_level = 0;
  float highest_level = 0;
  uint32_t until_operation = ~0U;
};

}  // namespace simtcheck::sim
