// Arrays, textures and surfaces.
#include "sim/api/images.h"

#include "sim/api/driver/driver.h"

namespace simtcheck::sim::api::driver {
namespace {

using host::Array;
using isa::TexelFormat;
using enum TexelFormat::Kind;

struct Format {
  CUarray_format number;
  TexelFormat::Kind kind;
  uint8_t bits;
};

constexpr Format kFormats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, unsigned_integer, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, unsigned_integer, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, unsigned_integer, 32},
    {CU_AD_FORMAT_SIGNED_INT8, signed_integer, 8},
    {CU_AD_FORMAT_SIGNED_INT16, signed_integer, 16},
    {CU_AD_FORMAT_SIGNED_INT32, signed_integer, 32},
    {CU_AD_FORMAT_HALF, real, 16},
    {CU_AD_FORMAT_FLOAT, real, 32},
};

TexelFormat format_of(CUarray_format number, unsigned channels) {
  const Format* found = std::ranges::find(kFormats, number, &Format::number);
  if (found == std::end(kFormats)) caller().refuse("packed, compressed and planar channel formats are not supported");
  require(channels == 1 || channels == 2 || channels == 4);
  return {found->kind, found->bits, static_cast<uint8_t>(channels)};
}

host::ArrayShape shape_of(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  return {format_of(shape.Format, shape.NumChannels), {shape.Width, shape.Height, shape.Depth}, shape.Flags};
}

CUDA_ARRAY3D_DESCRIPTOR descriptor_of(CUarray array) {
  const host::ArrayShape& shape = find<Array>(array).shape;
  const auto matches = [&](const Format& format) {
    return format.kind == shape.format.kind && format.bits == shape.format.bits;
  };
  return {shape.extent.width,    shape.extent.height,
          shape.extent.depth,    std::ranges::find_if(kFormats, matches)->number,
          shape.format.channels, shape.flags};
}

Image image_of(const CUDA_RESOURCE_DESC& resource) {
  const auto& [buffer, rows] = std::tie(resource.res.linear, resource.res.pitch2D);
  switch (resource.resType) {
    case CU_RESOURCE_TYPE_ARRAY:
      return host::image_of(find<Array>(resource.res.array.hArray));
    case CU_RESOURCE_TYPE_MIPMAPPED_ARRAY:
      return host::image_of(find<host::Mipmap>(resource.res.mipmap.hMipmappedArray));
    case CU_RESOURCE_TYPE_LINEAR:
      return host::image_of_buffer(process(), buffer.devPtr, format_of(buffer.format, buffer.numChannels),
                                   buffer.sizeInBytes);
    case CU_RESOURCE_TYPE_PITCH2D:
      return host::image_of_rows(process(), rows.devPtr, format_of(rows.format, rows.numChannels),
                                 {rows.width, rows.height}, rows.pitchInBytes);
  }
  throw host::Failure{Error::invalid_value};
}

}  // namespace

SIMTCHECK_EXPORT CUresult cuArrayCreate_v2(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  return serve(__func__, [&] {
    const auto [width, height, format, channels] = given(shape);
    given(array) = lend(host::create_array(caller(), shape_of({width, height, 0, format, channels})));
  });
}

SIMTCHECK_EXPORT CUresult cuArray3DCreate_v2(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return serve(__func__, [&] { given(array) = lend(host::create_array(caller(), shape_of(given(shape)))); });
}

SIMTCHECK_EXPORT CUresult cuMipmappedArrayCreate(CUmipmappedArray* mipmap, const CUDA_ARRAY3D_DESCRIPTOR* shape,
                                                 unsigned levels) {
  return serve(__func__, [&] { given(mipmap) = lend(host::create_mipmap(caller(), shape_of(given(shape)), levels)); });
}

SIMTCHECK_EXPORT CUresult cuArrayGetDescriptor_v2(CUDA_ARRAY_DESCRIPTOR* shape, CUarray array) {
  return serve(__func__, [&] {
    const CUDA_ARRAY3D_DESCRIPTOR whole = descriptor_of(array);
    given(shape) = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
  });
}

SIMTCHECK_EXPORT CUresult cuArray3DGetDescriptor_v2(CUDA_ARRAY3D_DESCRIPTOR* shape, CUarray array) {
  return serve(__func__, [&] { given(shape) = descriptor_of(array); });
}

SIMTCHECK_EXPORT CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                                            const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  return serve(__func__, [&] {
    Image image = image_of(given(resource));
    apply_sampling(image, given(sampling));
    const auto has = [&](unsigned flag) { return (sampling->flags & flag) != 0; };
    check_plain_texture(view != nullptr, has(CU_TRSF_SRGB), has(CU_TRSF_SEAMLESS_CUBEMAP));
    image.normalises_coordinates = has(CU_TRSF_NORMALIZED_COORDINATES);
    image.normalises_values = !has(CU_TRSF_READ_AS_INTEGER) && image.format.bits < 32;
    given(texture) =
        host::create_texture(process(), std::move(image), {false, bytes_of(*resource), bytes_of(*sampling)});
  });
}

SIMTCHECK_EXPORT CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return serve(__func__, [&] {
    require(given(resource).resType == CU_RESOURCE_TYPE_ARRAY);
    given(surface) = host::create_surface(find<Array>(resource->res.array.hArray), {true, bytes_of(*resource)});
  });
}

SIMTCHECK_EXPORT CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUtexObject texture) {
  return serve(__func__, [&] { read_back(resource, host::image_note(process(), texture, false).resource); });
}

SIMTCHECK_EXPORT CUresult cuSurfObjectGetResourceDesc(CUDA_RESOURCE_DESC* resource, CUsurfObject surface) {
  return serve(__func__, [&] { read_back(resource, host::image_note(process(), surface, true).resource); });
}

SIMTCHECK_EXPORT CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC* sampling, CUtexObject texture) {
  return serve(__func__, [&] { read_back(sampling, host::image_note(process(), texture, false).sampling); });
}

}  // namespace simtcheck::sim::api::driver
