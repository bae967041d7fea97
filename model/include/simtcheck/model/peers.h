// The set-up steps of a multi-GPU kernel: who serves which peer, and where a symmetric heap puts things.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace simtcheck::model {

// Block 0 serves the remote peers, and every other block the local ones.
std::vector<int> peers_served(const std::vector<bool>& remote, unsigned block);

// What each peer holds after every peer has passed its message to the next, `rounds` times.
std::vector<std::vector<uint32_t>> passed_round(std::vector<std::vector<uint32_t>> messages, unsigned rounds);

// One arena, as a list of the intervals in use. It keeps no gaps, so it has none to merge.
class IntervalHeap {
 public:
  struct Interval {
    uint64_t offset;
    uint64_t bytes;
  };

  explicit IntervalHeap(uint64_t capacity) : capacity_(capacity) {}

  // The lowest multiple of both 16 and `alignment` that fits, or nothing. `bytes` is positive.
  std::optional<uint64_t> allocate(uint64_t bytes, uint64_t alignment);

  // Whether an interval began there.
  bool free(uint64_t offset);

  const std::vector<Interval>& in_use() const { return in_use_; }  // Oldest first.

 private:
  uint64_t capacity_;
  std::vector<Interval> in_use_;
};

}  // namespace simtcheck::model
