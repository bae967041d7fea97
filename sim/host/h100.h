// What the simulated device says of itself: an H100 SXM5.
#pragma once

#include <array>
#include <cstdint>

namespace simtcheck::sim::host::h100 {

constexpr const char* kName = "NVIDIA H100 80GB HBM3";

constexpr uint64_t kMemoryBytes = uint64_t{80} << 30;
constexpr uint32_t kThreadsPerBlock = 1024;
constexpr std::array<uint32_t, 3> kLargestBlock{1024, 1024, 64};
constexpr std::array<uint32_t, 3> kLargestGrid{2147483647, 65535, 65535};
constexpr uint32_t kSharedPerBlock = 49152;
constexpr uint32_t kSharedPerBlockOptIn = 232448;
constexpr uint32_t kSharedPerMultiprocessor = 233472;
constexpr uint32_t kRegistersPerThread = 32;  // With no machine code to tell. This many never limit occupancy.
constexpr uint32_t kPitchAlignment = 512;
constexpr int kHighestPriority = -5;
constexpr uint32_t kPortableCluster = 8;
constexpr uint32_t kLargestCluster = 16;
constexpr uint64_t kMappingGranularity = 2 << 20;

}  // namespace simtcheck::sim::host::h100
