#pragma once

#include <algorithm>
#include <cstdint>

namespace simtcheck::sim::order {

// Bytes of a region.
struct Span {
  int64_t begin = 0;
  int64_t end = 0;

  Span operator&(const Span& other) const { return {std::max(begin, other.begin), std::min(end, other.end)}; }
};

inline Span span_of(uint64_t offset, uint64_t size) {
  return {static_cast<int64_t>(offset), static_cast<int64_t>(offset + size)};
}

}  // namespace simtcheck::sim::order
