// cudaDeviceProp, which CUDA 12 and 13 lay out differently.
#include <bit>
#include <cstring>
#include <string_view>

#include "sim/api/device_attributes.h"
#include "sim/api/runtime/versioned.h"
#include "sim/host/h100.h"

namespace simtcheck::sim::api::runtime {
namespace {

enum class In : uint8_t { both, cuda_12, cuda_13 };

// A run of cudaDeviceProp's fields that hold attributes with consecutive numbers.
struct Fields {
  uint8_t first;
  uint8_t last = first;
  uint8_t size = sizeof(int);
  In in = In::both;
};

constexpr Fields wide(uint8_t attribute) { return {attribute, attribute, sizeof(size_t)}; }
constexpr Fields only_12(uint8_t attribute) { return {attribute, attribute, sizeof(int), In::cuda_12}; }
constexpr Fields only_13(uint8_t first, uint8_t last) { return {first, last, sizeof(int), In::cuda_13}; }

// Every field after totalGlobalMem, in order. Only one toolkit's headers are at hand, and both layouts are needed.
// clang-format off
constexpr Fields kLayout[] = {
    wide(8), {12}, {10}, wide(11), {1, 7}, only_12(13), wide(9), {75, 76},         // sharedMemPerBlock to minor
    wide(14), wide(51), only_12(15), {16}, only_12(17), {18, 19}, only_12(20),     // to computeMode
    {21}, {77}, only_12(69), {22, 23}, {73, 74}, {70, 72}, {45, 46}, {24, 26},     // to maxTexture3D
    {47, 49}, {52}, {42, 43}, {27, 29}, {53, 54}, {55, 68}, wide(30),              // to surfaceAlignment
    {31, 34}, {50}, {35}, {40, 41}, only_12(36), {37, 38}, {108}, {39}, {78, 80},  // to localL1CacheSupported
    wide(81), {82, 86}, only_12(87), {88, 91}, {95}, only_12(96), wide(97),        // to sharedMemPerBlockOptin
    {100, 101}, {106}, {109}, wide(111), {99}, {112, 119}, {121}, {125}, {120},    // to clusterLaunch
    {129}, only_13(130, 131), only_13(133, 134), only_13(139, 140), only_13(143, 143),
};
// clang-format on

constexpr size_t kPropertiesSize12 = 1032;
constexpr size_t kPropertiesSize13 = 1008;

void fill_properties(void* properties, bool cuda_12, const host::Device& described) {
  auto* bytes = static_cast<char*>(properties);
  cudaDeviceProp head{.uuid = std::bit_cast<cudaUUID_t>(uuid_of(described)),
                      .totalGlobalMem = host::h100::kMemoryBytes};
  std::string_view(host::h100::kName).copy(head.name, sizeof head.name);
  size_t offset = offsetof(cudaDeviceProp, sharedMemPerBlock);  // The layouts agree this far.
  std::memset(bytes, 0, cuda_12 ? kPropertiesSize12 : kPropertiesSize13);
  std::memcpy(bytes, &head, offset);
  for (const Fields& run : kLayout) {
    if (run.in == (cuda_12 ? In::cuda_13 : In::cuda_12)) continue;
    offset += offset % run.size;  // Aligns it, as it is a multiple of four.
    for (int number = run.first; number <= run.last; ++number, offset += run.size) {
      const int64_t value = attribute_if_known(described, number).value_or(0);
      std::memcpy(bytes + offset, &value, run.size);
    }
  }
}

}  // namespace

cudaError_t get_device_properties(void* properties, int ordinal) {
  return serve_always("cudaGetDeviceProperties", [&] {
    require(properties != nullptr);
    fill_properties(properties, caller().dialect.cuda_12, device(ordinal));
  });
}

}  // namespace simtcheck::sim::api::runtime
