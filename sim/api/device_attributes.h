// What the simulated devices and their driver say of themselves, in the numbers that both APIs use.
#pragma once

#include <array>
#include <optional>

#include "sim/host/context.h"

namespace simtcheck::sim::api {

// By the number of a cudaDeviceAttr or a CUdevice_attribute.
std::optional<int> attribute_if_known(const host::Device& device, int number);
int attribute(const host::Device& device, int number);

std::array<char, 16> uuid_of(const host::Device& device);
int driver_version();

}  // namespace simtcheck::sim::api
