// What the PTX reader refuses to go past. docs/reference/support.md lists these.
#pragma once

#include <cstdint>

namespace simtcheck::sim::ptx {

constexpr uint64_t kMaxTextBytes = uint64_t{1} << 30;
constexpr uint32_t kMaxNesting = 64;                       // Of scopes, operands, expressions and array dimensions.
constexpr uint64_t kMaxRegisters = uint64_t{1} << 22;      // In one function.
constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 40;  // More than any GPU holds.
constexpr uint64_t kMaxAlignment = uint64_t{1} << 30;
// Names made by `name<N>`, other than scalar registers, in one function or at a module's top level.
constexpr uint64_t kMaxExpandedNames = 4096;

}  // namespace simtcheck::sim::ptx
