// The values of texels, and the arithmetic that filters them. tests/conformance holds both to the hardware's bits.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace simtcheck::sim::isa {

struct TexelFormat {
  enum class Kind : uint8_t { signed_integer, unsigned_integer, real };

  uint32_t size() const { return bits / 8U * channels; }

  Kind kind = Kind::real;
  uint8_t bits = 32;  // Of each channel.
  uint8_t channels = 1;
};

// One channel of the four texels round a point, in one slice or level. The weights of all squares add up to 256.
struct Square {
  // `across` and `down` place the point, from 0 to 255. `share` is this square's weight.
  Square(int across, int down, int share);

  std::array<int, 4> weights{};
  std::array<bool, 4> used{};  // A weight may have been rounded to 0.
  std::array<uint32_t, 4> values{};
};

// These give a register's bits. An integer is `normalised` to a float of at most 1.
uint32_t unfiltered(TexelFormat format, uint32_t value, bool normalised);
uint32_t filtered(TexelFormat format, std::span<const Square> squares);
// What a border of that colour holds.
uint32_t border_value(TexelFormat format, float colour, bool normalised);

}  // namespace simtcheck::sim::isa
