#include "sim/api/h100.h"

#include <driver_types.h>

#include <cstring>
#include <string_view>

namespace simtcheck::sim::runtime::h100 {
namespace {

// Ten to a row. tests/runtime/behaviours.expected holds the hardware's answers. Sharing memory with other processes
// and devices is switched off.
// clang-format off
constexpr std::array kAttributes{
    0, 1024, 1024, 1024, 64, 2147483647, 65535, 65535, 49152, 65536,  // 0
    32, 2147483647, 65536, 1980000, 512, 1, 0, 0, 0, 1,  // 10
    0, 131072, 131072, 65536, 16384, 16384, 16384, 32768, 32768, 2048,  // 20
    512, 1, 1, 0, 0, 0, 2619000, 5120, 52428800, 2048,  // 30
    3, 1, 32768, 2048, 1, 32768, 32768, 8192, 8192, 32768,  // 40
    0, 32, 32768, 32768, 2046, 32768, 131072, 65536, 16384, 16384,  // 50
    16384, 32768, 2048, 32768, 32768, 2048, 32768, 32768, 2046, 268435456,  // 60
    131072, 65000, 2097120, 32768, 32768, 9, 0, 32768, 1, 1,  // 70
    1, 233472, 65536, 1, 0, 0, 0, 2, 0, 1,  // 80
    1, 1, 0, 0, 0, 1, 1, 232448, 0, 1,  // 90
    0, 0, 1, 1, 0, 0, 32, 1, 32768000, 134217728,  // 100
    1, 1024, 1, 1, 1, 1, 0, 0, 0, 0,  // 110
    1, 1, 1, 1, 1, 1, 4, 1, 1, 1,  // 120
    0, -1, 0, 0, 0, 0, 0, 0, 0, 590352606,  // 130
    0, 1, 1, 0, 1, 1, 0, 0,  // 140
};
// clang-format on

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

}  // namespace

std::optional<int> attribute(int number, uint32_t multiprocessors) {
  if (number < 1 || number >= std::ssize(kAttributes)) return std::nullopt;
  return number == cudaDevAttrMultiProcessorCount ? static_cast<int>(multiprocessors) : kAttributes[number];
}

void fill_properties(void* properties, bool cuda_12, uint32_t multiprocessors) {
  auto* bytes = static_cast<char*>(properties);
  cudaDeviceProp head{.uuid = {"simtcheck"}, .totalGlobalMem = kMemoryBytes};
  std::string_view(kName).copy(head.name, sizeof head.name);
  size_t offset = offsetof(cudaDeviceProp, sharedMemPerBlock);  // The layouts agree this far.
  std::memset(bytes, 0, cuda_12 ? kPropertiesSize12 : kPropertiesSize13);
  std::memcpy(bytes, &head, offset);
  for (const Fields& run : kLayout) {
    if (run.in == (cuda_12 ? In::cuda_13 : In::cuda_12)) continue;
    offset += offset % run.size;  // Aligns it, as it is a multiple of four.
    for (int number = run.first; number <= run.last; ++number, offset += run.size) {
      const int64_t value = attribute(number, multiprocessors).value_or(0);
      std::memcpy(bytes + offset, &value, run.size);
    }
  }
}

}  // namespace simtcheck::sim::runtime::h100
