#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace simtcheck::sim {

// For each stream, how many of its operations are over. Streams past the end count 0.
using StreamClock = std::vector<uint32_t>;

inline uint32_t at(const StreamClock& clock, size_t stream) { return stream < clock.size() ? clock[stream] : 0; }

inline void join(StreamClock& clock, const StreamClock& other) {
  clock.resize(std::max(clock.size(), other.size()));
  for (size_t stream = 0; stream < other.size(); ++stream) clock[stream] = std::max(clock[stream], other[stream]);
}

inline bool covers(const StreamClock& clock, const StreamClock& other) {
  for (size_t stream = 0; stream < other.size(); ++stream) {
    if (other[stream] > at(clock, stream)) return false;
  }
  return true;
}

}  // namespace simtcheck::sim
