// Finds the statements of a source file for which the compiler made no code. It reads brackets, and knows no types.
#pragma once

#include <cstdint>
#include <set>
#include <string_view>

namespace simtcheck::runner {

// `compiled` are the lines with code. Only functions that have some are looked at. A statement counts if it stores to
// memory or is a call, or if nothing in its block has code: others are folded away in correct code too.
std::set<uint32_t> statements_without_code(std::string_view source, const std::set<uint32_t>& compiled);

}  // namespace simtcheck::runner
