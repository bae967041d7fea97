#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace simtcheck::sim {

// What fresh memory holds under one seed.
class Garbage {
 public:
  Garbage() = default;  // Zeros.
  explicit Garbage(uint64_t seed);

  // The same `key` gives the same bytes.
  void fill(std::byte* to, uint64_t size, uint64_t key) const;

 private:
  static constexpr size_t kWords = 509;  // A prime, so that the pattern lines up with no tile.
  std::array<uint64_t, kWords> words_{};
};

}  // namespace simtcheck::sim
