#include "sim/api/device_attributes.h"

#include <cuda.h>

#include <algorithm>
#include <array>

#include "sim/host/process.h"

namespace simtcheck::sim::api {
namespace {

// Ten to a row. tests/runtime/behaviours.expected holds the hardware's answers. Sharing memory with other processes
// is switched off.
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

}  // namespace

std::optional<int> attribute_if_known(const host::Device& device, int number) {
  const uint32_t multiprocessors = device.primary.process.run.options().device.multiprocessors;
  if (number < 1 || number >= std::ssize(kAttributes)) return std::nullopt;
  if (number == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) return device.ordinal;
  return number == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? static_cast<int>(multiprocessors) : kAttributes[number];
}

int attribute(const host::Device& device, int number) {
  const std::optional<int> value = attribute_if_known(device, number);
  host::require(value.has_value());
  return *value;
}

int driver_version() { return std::max(CUDA_VERSION, 13020); }

std::array<char, 16> uuid_of(const host::Device& device) {
  std::array<char, 16> uuid{"simtcheck"};
  uuid.back() = static_cast<char>(device.ordinal);
  return uuid;
}

}  // namespace simtcheck::sim::api
