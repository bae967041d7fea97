// CUDA arrays, and the textures and surfaces that read them or plain memory.
#pragma once

#include "sim/host/caller.h"
#include "sim/host/work.h"

namespace simtcheck::sim::host {

struct ArrayShape {
  // Numbered as both APIs do.
  enum Flag : uint8_t { layered = 1, for_surfaces = 2, cube = 4, for_gather = 8 };

  isa::TexelFormat format;
  Extent extent;  // In texels, and 0 along an axis that it lacks.
  unsigned flags = 0;
};

struct Array final : Resource {
  static constexpr Error kBadHandle = Error::invalid_handle;

  Array(Context& context, const ArrayShape& shape, const ImageLevel& memory)
      : Resource(context), shape(shape), memory(memory) {}

  // For a copy of `box`, which must lie within the array. Both count bytes along a row.
  Place place(const std::array<uint64_t, 3>& corner, const Extent& box) const;

  const ArrayShape shape;
  const ImageLevel memory;
};

struct Mipmap final : Resource {
  static constexpr Error kBadHandle = Error::invalid_handle;

  using Resource::Resource;

  std::vector<Handle> levels;
};

Array& create_array(const Caller& caller, const ArrayShape& shape);
Mipmap& create_mipmap(const Caller& caller, ArrayShape shape, unsigned levels);
// These wait for the device.
void free_array(const Caller& caller, Handle array);
void free_mipmap(const Caller& caller, Handle mipmap);

// Each gives an image with no sampling set.
Image image_of(const Array& array);
Image image_of(const Mipmap& mipmap);
Image image_of_buffer(Process& process, uint64_t address, isa::TexelFormat format, uint64_t bytes);
Image image_of_rows(Process& process, uint64_t address, isa::TexelFormat format, const Extent& texels, uint64_t pitch);

uint64_t create_texture(Process& process, Image image, ImageNote note);
uint64_t create_surface(const Array& array, ImageNote note);
const ImageNote& image_note(Process& process, uint64_t handle, bool is_surface);
void destroy_image(Process& process, uint64_t handle, bool is_surface);

}  // namespace simtcheck::sim::host
