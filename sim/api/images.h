// What both APIs do alike with textures.
#pragma once

#include <cstring>

#include "sim/api/conversions.h"
#include "sim/host/arrays.h"

namespace simtcheck::sim::api {

// Takes the fields that the two APIs name alike.
template <class Sampling>
void apply_sampling(Image& image, const Sampling& sampling) {
  for (size_t axis = 0; axis < image.addressing.size(); ++axis) {
    require(static_cast<unsigned>(sampling.addressMode[axis]) <= static_cast<unsigned>(Image::Addressing::border));
    image.addressing[axis] = static_cast<Image::Addressing>(sampling.addressMode[axis]);
  }
  std::ranges::copy(sampling.borderColor, image.border.begin());
  image.filters = sampling.filterMode != 0;
  image.blends_levels = sampling.mipmapFilterMode != 0;
  image.level_bias = sampling.mipmapLevelBias;
  image.lowest_level = sampling.minMipmapLevelClamp;
  image.highest_level = sampling.maxMipmapLevelClamp;
}

inline void check_plain_texture(bool has_view, bool is_srgb, bool is_seamless) {
  if (has_view || is_srgb || is_seamless)
    caller().refuse("resource views, sRGB and seamless cube maps are not supported");
}

template <class Description>
std::vector<std::byte> bytes_of(const Description& description) {
  const auto bytes = std::as_bytes(std::span(&description, 1));
  return {bytes.begin(), bytes.end()};
}

// The two APIs' descriptions differ in size, and neither reads back the other's.
template <class Description>
void read_back(Description* description, const std::vector<std::byte>& kept) {
  if (kept.size() != sizeof(Description)) caller().refuse("an object can be described only by the API that made it");
  std::memcpy(&given(description), kept.data(), kept.size());
}

}  // namespace simtcheck::sim::api
