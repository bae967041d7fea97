#include "sim/host/arrays.h"

#include <bit>

#include "sim/host/allocations.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::host {
namespace {

constexpr uint64_t kFaces = 6;

void check_extent(const ArrayShape& shape) {
  constexpr uint64_t kMostLayers = 2048;
  const auto [width, height, depth] = shape.extent;
  const bool is_layered = (shape.flags & ArrayShape::layered) != 0;
  const bool is_cube = (shape.flags & ArrayShape::cube) != 0;
  require(width != 0);
  if (is_cube) require(width == height && depth != 0 && (is_layered ? depth % kFaces == 0 : depth == kFaces));
  if (is_layered || is_cube) return require(depth != 0 && depth <= kMostLayers && std::max(width, height) <= 32768);
  if (depth != 0) return require(height != 0 && std::max({width, height, depth}) <= 16384);
  require(width <= 131072 && height <= 65536);
}

// An image of plain memory starts on a multiple of 512, as does the allocation.
Image image_at(Process& process, const ImageLevel& level, isa::TexelFormat format) {
  require(level.address % h100::kPitchAlignment == 0 && process.system().find_allocation(level.address));
  return {.levels = {level}, .format = format};
}

uint64_t add(Process& process, Image image, ImageNote note) {
  const uint64_t handle = process.system().add_image(std::move(image));
  process.images[handle] = std::move(note);
  return handle;
}

}  // namespace

Place Array::place(const std::array<uint64_t, 3>& corner, const Extent& box) const {
  const std::array<uint64_t, 3> whole{memory.pitch, memory.size[1], memory.size[2]};
  const std::array part{box.width, box.height, box.depth};
  for (size_t axis = 0; axis < whole.size(); ++axis)
    require(part[axis] <= whole[axis] && corner[axis] <= whole[axis] - part[axis]);
  return {memory.address, memory.pitch, memory.pitch, memory.size[1], corner};
}

Array& create_array(const Caller& caller, const ArrayShape& shape) {
  if (shape.flags >= 2 * ArrayShape::for_gather)
    caller.refuse("sparse, deferred and graphics arrays are not supported");
  check_extent(shape);
  const auto at_least_one = [](uint64_t size) { return static_cast<uint32_t>(std::max<uint64_t>(size, 1)); };
  const auto [width, height, depth] = shape.extent;
  ImageLevel memory{0, width * shape.format.size(), {at_least_one(width), at_least_one(height), at_least_one(depth)}};
  memory.address = allocate_now(caller, memory.pitch * memory.size[1] * memory.size[2], MemoryType::device);
  return caller.context().create<Array>(shape, memory);
}

Mipmap& create_mipmap(const Caller& caller, ArrayShape shape, unsigned levels) {
  check_extent(shape);
  auto& [width, height, depth] = shape.extent;
  const bool keeps_depth = (shape.flags & (ArrayShape::layered | ArrayShape::cube)) != 0;
  const auto most = static_cast<unsigned>(std::bit_width(std::max({width, height, keeps_depth ? 0 : depth})));
  const auto halve = [](uint64_t& size) { size = size > 1 ? size / 2 : size; };
  auto& mipmap = caller.context().create<Mipmap>();
  while (mipmap.levels.size() < std::clamp(levels, 1U, most)) {
    mipmap.levels.push_back(create_array(caller, shape).handle());
    halve(width);
    halve(height);
    if (!keeps_depth) halve(depth);
  }
  return mipmap;
}

void free_array(const Caller& caller, Handle array) {
  if (array == Handle::none) return;
  free_now(caller, caller.process.handles.find<Array>(array).memory.address, {MemoryType::device});
  destroy(caller.process.handles.find<Array>(array));
}

void free_mipmap(const Caller& caller, Handle mipmap) {
  if (mipmap == Handle::none) return;
  const std::vector<Handle> levels = caller.process.handles.find<Mipmap>(mipmap).levels;
  for (const Handle level : levels) free_array(caller, level);
  destroy(caller.process.handles.find<Mipmap>(mipmap));
}

Image image_of(const Array& array) { return {.levels = {array.memory}, .format = array.shape.format}; }

Image image_of(const Mipmap& mipmap) {
  Image image;
  for (const Handle level : mipmap.levels) {
    const auto& array = mipmap.process().handles.find<Array>(level);
    image.levels.push_back(array.memory);
    image.format = array.shape.format;
  }
  return image;
}

Image image_of_buffer(Process& process, uint64_t address, isa::TexelFormat format, uint64_t bytes) {
  constexpr uint64_t kMostTexels = 1 << 28;
  require(bytes / format.size() <= kMostTexels);
  Image image = image_at(process, {address, bytes, {static_cast<uint32_t>(bytes / format.size()), 1, 1}}, format);
  image.is_linear = true;
  return image;
}

Image image_of_rows(Process& process, uint64_t address, isa::TexelFormat format, const Extent& texels, uint64_t pitch) {
  require(texels.width - 1 < 131072 && texels.height - 1 < 65000 && pitch % 32 == 0 && pitch <= 2097120 &&
          texels.width * format.size() <= pitch);
  return image_at(process,
                  {address, pitch, {static_cast<uint32_t>(texels.width), static_cast<uint32_t>(texels.height), 1}},
                  format);
}

uint64_t create_texture(Process& process, Image image, ImageNote note) {
  const bool is_real = image.format.kind == isa::TexelFormat::Kind::real;
  if (is_real) image.normalises_values = false;
  const bool gives_reals = is_real || (image.normalises_values && image.format.bits < 32);
  require(gives_reals || !image.filters, Error::invalid_filter);
  require(gives_reals || !image.normalises_values, Error::invalid_normalisation);
  return add(process, std::move(image), std::move(note));
}

uint64_t create_surface(const Array& array, ImageNote note) {
  Image image = image_of(array);
  image.is_surface = note.is_surface = true;
  return add(array.process(), std::move(image), std::move(note));
}

const ImageNote& image_note(Process& process, uint64_t handle, bool is_surface) {
  const auto found = process.images.find(handle);
  require(found != process.images.end() && found->second.is_surface == is_surface);
  return found->second;
}

void destroy_image(Process& process, uint64_t handle, bool is_surface) {
  if (handle == 0) return;
  image_note(process, handle, is_surface);
  process.images.erase(handle);
  process.system().remove_image(handle);
}

}  // namespace simtcheck::sim::host
