// Values in memory, whose type is not known.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace simtcheck::sim {

// "7", "-1", "0x3fc00000 (1.5 as a float)", or for a vector of `element`-byte parts "{1, 2}".
std::string value_text(std::span<const std::byte> bytes, size_t element = 0);

}  // namespace simtcheck::sim
