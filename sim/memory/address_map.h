// Where things lie in the generic address space. None of it is mapped on the host but the host-visible range, and
// none of it meets the executable, the heap, the libraries or AddressSanitizer's shadow.
#pragma once

#include <cstdint>

#include "sim/ptx/syntax.h"

namespace simtcheck::sim {

// An address in one of these spaces is an offset into its window.
constexpr uint64_t kWindowSize = uint64_t{1} << 32;
constexpr uint64_t kSharedWindow = 0x1F00'0000'0000;
constexpr uint64_t kLocalWindow = kSharedWindow + kWindowSize;
constexpr uint64_t kParamWindow = kLocalWindow + kWindowSize;
constexpr uint64_t kFunctionWindow = kParamWindow + kWindowSize;
constexpr uint64_t kConstantWindow = kFunctionWindow + kWindowSize;

constexpr uint64_t kVariablesBegin = 0x2000'0000'0000;
constexpr uint64_t kReservationsBegin = 0x2100'0000'0000;  // For the program's own mappings.
constexpr uint64_t kDeviceBegin = 0x2400'0000'0000;
constexpr uint64_t kManagedVariablesBegin = 0x4400'0000'0000;
constexpr uint64_t kHostVisibleBegin = 0x4800'0000'0000;
constexpr uint64_t kHostVisibleEnd = 0x5000'0000'0000;

// Each shared variable has a stretch of the window to itself, so an overrun never lands in its neighbour.
constexpr int kSharedStretchBits = 20;
constexpr uint32_t kMaxSharedVariables = 2048;
constexpr uint32_t shared_address(uint32_t variable) { return (2 * variable + 1) << (kSharedStretchBits - 1); }

// A wgmma descriptor keeps only these bits of an address, so they differ from variable to variable too.
constexpr uint32_t kDescriptorReach = 1 << 18;

// The top five bits of a shared address may name another block of the cluster.
constexpr uint32_t kPeerFlag = 1U << 31;
constexpr int kPeerShift = 27;
constexpr uint32_t kMaxClusterBlocks = 16;
constexpr uint32_t kMaxClusterVariables = (1 << (kPeerShift - kSharedStretchBits)) - 1;

constexpr bool names_peer(uint64_t generic) { return generic - (kSharedWindow + kPeerFlag) < kPeerFlag; }
constexpr uint32_t peer_rank(uint64_t address) { return address >> kPeerShift & (kMaxClusterBlocks - 1); }
constexpr uint64_t without_peer(uint64_t address) { return address & ~uint64_t{~0U << kPeerShift}; }

// Offsets of the first local byte and the first kernel parameter, clear of null.
constexpr uint32_t kStackBegin = 1 << 20;
constexpr uint32_t kParamBegin = 1 << 20;

constexpr uint64_t window_of(ptx::Space space) {
  switch (space) {
    case ptx::Space::shared:
      return kSharedWindow;
    case ptx::Space::local:
      return kLocalWindow;
    case ptx::Space::param:
      return kParamWindow;
    case ptx::Space::constant:
      return kConstantWindow;
    default:
      return 0;
  }
}

constexpr ptx::Space space_of(uint64_t generic) {
  for (const ptx::Space space : {ptx::Space::shared, ptx::Space::local, ptx::Space::param, ptx::Space::constant}) {
    if (generic - window_of(space) < kWindowSize) return space;
  }
  return ptx::Space::global;
}

constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace simtcheck::sim
