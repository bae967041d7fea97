// Textures and surfaces: every format, address mode and shape, filtered and not.
#include <fmt/format.h>

#include <bit>

#include "unit.h"

namespace conformance {
namespace {

constexpr uint32_t kThreads = 512;
constexpr int kRows = 4;  // Registers for each thread: its coordinates, and then its results.

struct Format {
  cudaChannelFormatKind kind = cudaChannelFormatKindFloat;
  int bits = 32;
  int channels = 4;
  bool normalised = false;

  cudaChannelFormatDesc description() const {
    return {bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0, channels > 2 ? bits : 0, kind};
  }
  size_t size() const { return static_cast<size_t>(bits) / 8 * channels; }
  bool gives_floats() const { return normalised || kind == cudaChannelFormatKindFloat; }
};

struct Geometry {
  std::string name;
  cudaExtent extent;
  unsigned flags;
  int axes;

  bool is_layered() const { return (flags & cudaArrayLayered) != 0; }
  int coordinates() const { return axes + (is_layered() ? 1 : 0); }
};

const Geometry kLine{"1d", {13, 0, 0}, 0, 1};
const Geometry kPlane{"2d", {13, 8, 0}, 0, 2};
const Geometry kVolume{"3d", {7, 4, 5}, 0, 3};
const Geometry kLines{"a1d", {13, 0, 3}, cudaArrayLayered, 1};
const Geometry kPlanes{"a2d", {13, 8, 3}, cudaArrayLayered, 2};
const Geometry kCube{"cube", {8, 8, 6}, cudaArrayCubemap, 3};
const Geometry kCubes{"acube", {8, 8, 12}, cudaArrayCubemap | cudaArrayLayered, 3};

struct Fetch {
  Geometry geometry = kPlane;
  Format format;
  bool filters = false;
  bool normalised = false;
  cudaTextureAddressMode mode = cudaAddressModeClamp;
  std::string opcode = "tex";
  std::string more_operands;
  unsigned levels = 1;
  bool blends_levels = false;
};

Words draw_texels(std::mt19937& random, size_t bytes, const Format& format) {
  Words words = random_words(random, (bytes + 3) / 4);
  for (uint32_t& word : words) {
    if (format.kind != cudaChannelFormatKindFloat) break;
    word = format.bits == 32 ? (word & 0x87ff'ffff) | 0x4000'0000 : word & 0xbfff'bfff;
  }
  return words;
}

cudaMemcpy3DParms copy_with(cudaArray_t array, const Format& format, Words& texels, std::mt19937& random) {
  cudaChannelFormatDesc description;
  cudaMemcpy3DParms copy{.dstArray = array, .kind = cudaMemcpyDefault};
  unsigned flags = 0;
  require_success(cudaArrayGetInfo(&description, &copy.extent, &flags, array));
  cudaExtent& extent = copy.extent;
  extent = {extent.width, std::max<size_t>(extent.height, 1), std::max<size_t>(extent.depth, 1)};
  texels = draw_texels(random, extent.width * extent.height * extent.depth * format.size(), format);
  copy.srcPtr = {texels.data(), extent.width * format.size(), extent.width, extent.height};
  return copy;
}

std::string coordinates_of(const Geometry& geometry) {
  return geometry.coordinates() == 3 ? "{%r0, %r1, %r2, %r2}" : register_list(0, geometry.coordinates());
}

// The instruction takes %r0 to %r3, and leaves its results in %r4 to %r7.
Words run_threads(const std::string& instruction, uint64_t object, const Words& rows) {
  std::string body = "mad.wide.u32 %d0, %thread, 4, %arg1;\n";
  for (int row = 0; row < kRows; ++row)
    body += fmt::format("ld.global.b32 %r{0}, [%d0+{1}];\nmov.b32 %r{2}, 0;\n", row, row * kThreads * 4, kRows + row);
  body += instruction;
  for (int row = 0; row < kRows; ++row)
    body += fmt::format("\nst.global.b32 [%d0+{}], %r{};", row * kThreads * 4, kRows + row);
  const DeviceWords registers(rows);
  run_kernel(body, {object, argument(registers)}, kThreads);
  return registers.read();
}

// From one width before the image to one after it. The last row is a level, if it is no coordinate.
Words draw_coordinates(std::mt19937& random, const Fetch& f) {
  const size_t sizes[] = {f.geometry.extent.width, f.geometry.extent.height, f.geometry.extent.depth};
  Words rows;
  for (uint32_t thread = 0; f.geometry.is_layered() && thread < kThreads; ++thread) rows.push_back(random() % 4);
  for (int axis = 0; rows.size() < size_t{kRows} * kThreads; ++axis) {
    const float unit = axis >= f.geometry.axes ? 2 : f.normalised ? 1 : static_cast<float>(sizes[axis]);
    for (uint32_t thread = 0; thread < kThreads; ++thread) {
      const float inside = static_cast<float>(random() >> 8) * 0x1p-24F;
      const float place = thread % 2 == 0 ? inside : inside * 3 - 1;
      rows.push_back(
          std::bit_cast<uint32_t>(unit * ((f.geometry.flags & cudaArrayCubemap) != 0 ? inside - 0.5F : place)));
    }
  }
  return rows;
}

void run(const Fetch& f, const Report& report) {
  const std::string instruction = fmt::format("{}.{}.v4.{}.f32 {}, [%arg0, {}]{};", f.opcode, f.geometry.name,
                                              f.format.gives_floats() ? "f32" : "u32", register_list(4, 4),
                                              coordinates_of(f.geometry), f.more_operands);
  const std::string name =
      fmt::format("{}.{}{} format {}/{}x{}/{:d} filter {:d} normalised {:d} mode {} levels {}/{:d}", f.opcode,
                  f.geometry.name, f.more_operands, static_cast<int>(f.format.kind), f.format.bits, f.format.channels,
                  f.format.normalised, f.filters, f.normalised, static_cast<int>(f.mode), f.levels, f.blends_levels);
  std::mt19937 random = random_for(name);
  const cudaChannelFormatDesc description = f.format.description();
  const unsigned flags = f.geometry.flags | (f.opcode.starts_with("tld4") ? cudaArrayTextureGather : 0);
  cudaResourceDesc resource{f.levels > 1 ? cudaResourceTypeMipmappedArray : cudaResourceTypeArray};
  require_success(f.levels > 1 ? cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &description, f.geometry.extent,
                                                          f.levels, flags)
                               : cudaMalloc3DArray(&resource.res.array.array, &description, f.geometry.extent, flags));
  for (unsigned level = 0; level < f.levels; ++level) {
    cudaArray_t array = resource.res.array.array;
    if (f.levels > 1) require_success(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    Words texels;
    const cudaMemcpy3DParms copy = copy_with(array, f.format, texels, random);
    require_success(cudaMemcpy3D(&copy));
  }
  const cudaTextureDesc how{.addressMode = {f.mode, f.mode, f.mode},
                            .filterMode = f.filters ? cudaFilterModeLinear : cudaFilterModePoint,
                            .readMode = f.format.normalised ? cudaReadModeNormalizedFloat : cudaReadModeElementType,
                            .borderColor = {0.25F, 1, 0, 0.5F},
                            .normalizedCoords = f.normalised ? 1 : 0,
                            .mipmapFilterMode = f.blends_levels ? cudaFilterModeLinear : cudaFilterModePoint,
                            .maxMipmapLevelClamp = static_cast<float>(f.levels - 1)};
  cudaTextureObject_t texture = 0;
  const cudaError_t error = cudaCreateTextureObject(&texture, &resource, &how, nullptr);
  report(name, error != cudaSuccess ? Words{error} : run_threads(instruction, texture, draw_coordinates(random, f)));
  if (error == cudaSuccess) require_success(cudaDestroyTextureObject(texture));
  require_success(f.levels > 1 ? cudaFreeMipmappedArray(resource.res.mipmap.mipmap)
                               : cudaFreeArray(resource.res.array.array));
}

// Each thread has an element to itself, or one outside. The results are the registers, and then the array.
void run_surface(const Geometry& geometry, const std::string& opcode, const std::string& type, int size,
                 const std::string& boundary, const Report& report) {
  const std::string name = fmt::format("{}.{}{}.{}", opcode, geometry.name, type, boundary);
  std::mt19937 random = random_for(name);
  const Format format{cudaChannelFormatKindUnsigned, std::min(size, 4) * 8, std::max(size / 4, 1)};
  const cudaChannelFormatDesc description = format.description();
  cudaResourceDesc resource{cudaResourceTypeArray};
  cudaArray_t& array = resource.res.array.array;
  require_success(cudaMalloc3DArray(&array, &description, geometry.extent, geometry.flags | cudaArraySurfaceLoadStore));
  Words texels;
  cudaMemcpy3DParms copy = copy_with(array, format, texels, random);
  require_success(cudaMemcpy3D(&copy));
  cudaSurfaceObject_t surface = 0;
  require_success(cudaCreateSurfaceObject(&surface, &resource));

  Words rows = random_words(random, size_t{kRows} * kThreads);
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    const uint32_t across = geometry.axes == 1 ? thread / (geometry.is_layered() ? 4 : 1) : thread % 16;
    const uint32_t places[] = {thread / (geometry.axes == 1 ? 1 : 128) % 4, (across - 1) * size,
                               (geometry.coordinates() == 3 ? thread / 16 % 8 : thread / 16) - 1, thread / 128 * 2 - 1};
    for (int row = 0; row < geometry.coordinates(); ++row)
      rows[row * kThreads + thread] = places[row + (geometry.is_layered() ? 0 : 1)];
  }
  const std::string place = fmt::format("[%arg0, {}]", coordinates_of(geometry));
  const std::string narrow = size < 4 ? "{%h0}" : "";
  const std::string data = size < 4 ? narrow : register_list(4 - size / 4, size / 4);
  Words results =
      run_threads(opcode == "suld.b"
                      ? fmt::format("{} {}, {};{}", name, size < 4 ? narrow : register_list(4, size / 4), place,
                                    size < 4 ? " cvt.u32.u16 %r4, %h0;" : "")
                      : fmt::format("cvt.u16.u32 %h0, %r3; {} {}, {};", name, place, opcode == "sust.b" ? data : "%r3"),
                  surface, rows);
  std::swap(copy.srcArray, copy.dstArray);
  std::swap(copy.srcPtr, copy.dstPtr);
  require_success(cudaMemcpy3D(&copy));
  results.insert(results.end(), texels.begin(), texels.end());
  report(name, results);
  require_success(cudaDestroySurfaceObject(surface));
  require_success(cudaFreeArray(array));
}

void run_formats(const Report& report) {
  std::vector<Format> formats{{cudaChannelFormatKindFloat, 16}, {.channels = 1}, {.channels = 2}};
  for (const auto kind : {cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned}) {
    for (const int bits : {8, 16, 32}) {
      formats.push_back({kind, bits, 4, true});
      formats.push_back({kind, bits, bits == 16 ? 2 : 4, false});
    }
  }
  for (const Format& format : formats) {
    run({.format = format, .mode = cudaAddressModeBorder}, report);
    for (const Geometry& geometry : {kLine, kPlane, kVolume}) run({geometry, format, true}, report);
  }
}

}  // namespace

void run_texture_forms(const Report& report) {
  run_formats(report);
  for (const bool filters : {false, true}) {
    for (const bool normalised : {false, true}) {
      for (const auto mode : {cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror, cudaAddressModeBorder})
        for (const Geometry& geometry : {kLine, kPlane, kVolume})
          run({geometry, {}, filters, normalised, mode}, report);
      for (const Geometry& geometry : {kLines, kPlanes}) run({geometry, {}, filters, normalised}, report);
    }
    for (const Geometry& geometry : {kCube, kCubes}) {
      for (const auto mode : {cudaAddressModeWrap, cudaAddressModeClamp})
        run({geometry, {}, filters, true, mode}, report);
    }
    for (const bool blends : {false, true})
      run({kPlane, {}, filters, true, cudaAddressModeWrap, "tex.level", ", %r3", 3, blends}, report);
    run({.filters = filters, .more_operands = ", {-2, 3}"}, report);
  }
  for (const char* opcode : {"tld4.r", "tld4.g", "tld4.b", "tld4.a"}) run({.opcode = opcode}, report);
  for (const Geometry& geometry : {kLine, kPlane, kVolume, kLines, kPlanes}) {
    for (const char* boundary : {"zero", "clamp"}) run_surface(geometry, "suld.b", ".b32", 4, boundary, report);
    run_surface(geometry, "sust.b", ".b32", 4, "zero", report);
  }
  for (const auto& [type, size] : {std::pair{".b8", 1}, {".b16", 2}, {".v2.b32", 8}, {".v4.b32", 16}}) {
    run_surface(kPlane, "suld.b", type, size, "clamp", report);
    run_surface(kPlane, "sust.b", type, size, "zero", report);
  }
  run_surface(kPlane, "sured.b.add", ".u32", 4, "clamp", report);
  run_surface(kPlane, "sured.b.min", ".s32", 4, "zero", report);
}

}  // namespace conformance
