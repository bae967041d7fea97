// Arrays, textures and surfaces.
#include "sim/api/images.h"

#include "sim/api/runtime/parameters.h"
#include "sim/host/copies.h"

namespace simtcheck::sim::api::runtime {
namespace {

using host::Array;
using host::Mipmap;
using host::Mode;
using isa::TexelFormat;

// CUDA 13's cudaResourceDesc is longer than 12's. This much is in both.
using CommonResource = std::array<std::byte, 64>;

TexelFormat format_of(const cudaChannelFormatDesc& channels) {
  if (channels.f > cudaChannelFormatKindNone)
    caller().refuse("packed, compressed and planar channel formats are not supported");
  const std::array bits{channels.x, channels.y, channels.z, channels.w};
  const auto count = std::ranges::find_if(bits, [&](int each) { return each != channels.x; }) - bits.begin();
  const bool has_size =
      channels.x == 16 || channels.x == 32 || (channels.x == 8 && channels.f != cudaChannelFormatKindFloat);
  require(has_size && count != 3 && count + std::ranges::count(bits, 0) == 4 && channels.f != cudaChannelFormatKindNone,
          Error::invalid_channels);
  static_assert(TexelFormat::Kind{cudaChannelFormatKindUnsigned} == TexelFormat::Kind::unsigned_integer);
  return {static_cast<TexelFormat::Kind>(channels.f), static_cast<uint8_t>(channels.x), static_cast<uint8_t>(count)};
}

cudaChannelFormatDesc channels_of(TexelFormat format) {
  const auto bits = [&](int channel) { return channel < format.channels ? format.bits : 0; };
  return {bits(0), bits(1), bits(2), bits(3), static_cast<cudaChannelFormatKind>(format.kind)};
}

host::ArrayShape shape_of(const cudaChannelFormatDesc* channels, const cudaExtent& extent, unsigned flags) {
  return {format_of(given(channels)), extent_of(extent), flags};
}

Image image_of(const cudaResourceDesc& resource) {
  const auto& [array, mipmap, buffer, rows] =
      std::tie(resource.res.array, resource.res.mipmap, resource.res.linear, resource.res.pitch2D);
  if (resource.resType == cudaResourceTypeArray) return host::image_of(find<Array>(array.array));
  if (resource.resType == cudaResourceTypeMipmappedArray) return host::image_of(find<Mipmap>(mipmap.mipmap));
  if (resource.resType == cudaResourceTypeLinear)
    return host::image_of_buffer(process(), address_of(buffer.devPtr), format_of(buffer.desc), buffer.sizeInBytes);
  require(resource.resType == cudaResourceTypePitch2D);
  return host::image_of_rows(process(), address_of(rows.devPtr), format_of(rows.desc), {rows.width, rows.height},
                             rows.pitchInBytes);
}

std::vector<std::byte> kept(const cudaResourceDesc& resource) {
  return bytes_of(reinterpret_cast<const CommonResource&>(resource));
}

// One side is part of an array, and the other is plain memory.
struct ArrayCopy {
  void rows(size_t pitch, size_t width, size_t height) const {
    const host::Place plain{address_of(memory), pitch, width, height};
    const host::Place texels = find<Array>(array).place({x, y, 0}, {width, height});
    require(kind != cudaMemcpyHostToHost && kind != (to_array ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice),
            Error::invalid_direction);
    const host::Box box{to_array ? texels : plain, to_array ? plain : texels, {width, height}, direction_of(kind)};
    host::copy(caller(), host::copy_work(process(), box), mode, handle_of(on));
  }

  // These bytes run on from row to row.
  void bytes(size_t size) const {
    const ImageLevel& level = find<Array>(array).memory;
    const uint64_t offset = y * level.pitch + x;
    require(x < level.pitch && y < level.size[1] && size <= level.pitch * level.size[1] - offset);
    const uint64_t texels = level.address + offset;
    const uint64_t plain = address_of(memory);
    host::copy(
        caller(),
        host::copy_work(process(), to_array ? texels : plain, to_array ? plain : texels, size, direction_of(kind)),
        mode, handle_of(on));
  }

  bool to_array;
  const void* array;
  size_t x;
  size_t y;
  const void* memory;
  cudaMemcpyKind kind;
  Mode mode = Mode::sync;
  cudaStream_t on = nullptr;
};

}  // namespace

SIMTCHECK_EXPORT cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width,
                                             size_t height, unsigned flags) {
  return serve(__func__, [&] {
    given(array) = lend(host::create_array(caller(), shape_of(channels, {width, height, 0}, flags)));
  });
}

SIMTCHECK_EXPORT cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels,
                                               cudaExtent extent, unsigned flags) {
  return serve(__func__, [&] { given(array) = lend(host::create_array(caller(), shape_of(channels, extent, flags))); });
}

SIMTCHECK_EXPORT cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t* mipmap,
                                                      const cudaChannelFormatDesc* channels, cudaExtent extent,
                                                      unsigned levels, unsigned flags) {
  return serve(__func__,
               [&] { given(mipmap) = lend(host::create_mipmap(caller(), shape_of(channels, extent, flags), levels)); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetMipmappedArrayLevel(cudaArray_t* array, cudaMipmappedArray_const_t mipmap,
                                                        unsigned level) {
  return serve(__func__, [&] {
    const std::vector<Handle>& levels = find<Mipmap>(mipmap).levels;
    require(level < levels.size());
    given(array) = lend(levels[level]);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaFreeArray(cudaArray_t array) {
  return serve(__func__, [&] { host::free_array(caller(), handle_of(array)); });
}

SIMTCHECK_EXPORT cudaError_t cudaFreeMipmappedArray(cudaMipmappedArray_t mipmap) {
  return serve(__func__, [&] { host::free_mipmap(caller(), handle_of(mipmap)); });
}

SIMTCHECK_EXPORT cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                                              cudaArray_t array) {
  return serve(__func__, [&] {
    const host::ArrayShape& shape = find<Array>(array).shape;
    set_if_given(channels, channels_of(shape.format));
    set_if_given(extent, cudaExtent{shape.extent.width, shape.extent.height, shape.extent.depth});
    set_if_given(flags, shape.flags);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  return serve(__func__, [&] { given(channels) = channels_of(find<Array>(array).shape.format); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                                               cudaMemcpyKind kind) {
  return serve(__func__, [&] { ArrayCopy{true, to, x, y, from, kind}.bytes(size); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t size,
                                                    cudaMemcpyKind kind, cudaStream_t on) {
  return serve(__func__, [&] { ArrayCopy{true, to, x, y, from, kind, Mode::async, on}.bytes(size); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                                 cudaMemcpyKind kind) {
  return serve(__func__, [&] { ArrayCopy{false, from, x, y, to, kind}.bytes(size); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t size,
                                                      cudaMemcpyKind kind, cudaStream_t on) {
  return serve(__func__, [&] { ArrayCopy{false, from, x, y, to, kind, Mode::async, on}.bytes(size); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                                 size_t width, size_t height, cudaMemcpyKind kind) {
  return serve(__func__, [&] { ArrayCopy{true, to, x, y, from, kind}.rows(pitch, width, height); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                                      size_t pitch, size_t width, size_t height, cudaMemcpyKind kind,
                                                      cudaStream_t on) {
  return serve(__func__, [&] { ArrayCopy{true, to, x, y, from, kind, Mode::async, on}.rows(pitch, width, height); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                                   size_t width, size_t height, cudaMemcpyKind kind) {
  return serve(__func__, [&] { ArrayCopy{false, from, x, y, to, kind}.rows(pitch, width, height); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                                        size_t y, size_t width, size_t height, cudaMemcpyKind kind,
                                                        cudaStream_t on) {
  return serve(__func__, [&] { ArrayCopy{false, from, x, y, to, kind, Mode::async, on}.rows(pitch, width, height); });
}

SIMTCHECK_EXPORT cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                                      size_t from_x, size_t from_y, size_t width, size_t height,
                                                      cudaMemcpyKind kind) {
  return serve(__func__, [&] {
    const host::Extent extent{width, height};
    const host::Box box{find<Array>(to).place({to_x, to_y, 0}, extent),
                        find<Array>(from).place({from_x, from_y, 0}, extent), extent, direction_of(kind)};
    host::copy(caller(), host::copy_work(process(), box), Mode::sync, Handle::none);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* resource,
                                                     const cudaTextureDesc* sampling,
                                                     const cudaResourceViewDesc* view) {
  return serve(__func__, [&] {
    Image image = image_of(given(resource));
    apply_sampling(image, given(sampling));
    check_plain_texture(view != nullptr, sampling->sRGB != 0, sampling->seamlessCubemap != 0);
    image.normalises_coordinates = sampling->normalizedCoords != 0;
    image.normalises_values = sampling->readMode == cudaReadModeNormalizedFloat;
    given(texture) = host::create_texture(process(), std::move(image), {false, kept(*resource), bytes_of(*sampling)});
  });
}

SIMTCHECK_EXPORT cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* resource) {
  return serve(__func__, [&] {
    require(given(resource).resType == cudaResourceTypeArray);
    given(surface) = host::create_surface(find<Array>(resource->res.array.array), {true, kept(*resource)});
  });
}

SIMTCHECK_EXPORT cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture) {
  return serve(__func__, [&] { host::destroy_image(process(), texture, false); });
}

SIMTCHECK_EXPORT cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t surface) {
  return serve(__func__, [&] { host::destroy_image(process(), surface, true); });
}

SIMTCHECK_EXPORT cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t texture) {
  return serve(__func__, [&] {
    read_back(reinterpret_cast<CommonResource*>(resource), host::image_note(process(), texture, false).resource);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t surface) {
  return serve(__func__, [&] {
    read_back(reinterpret_cast<CommonResource*>(resource), host::image_note(process(), surface, true).resource);
  });
}

SIMTCHECK_EXPORT cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t texture) {
  return serve(__func__, [&] { read_back(sampling, host::image_note(process(), texture, false).sampling); });
}

}  // namespace simtcheck::sim::api::runtime
