#include "simtcheck/model/peers.h"

#include <algorithm>
#include <numeric>

namespace simtcheck::model {

std::vector<int> peers_served(const std::vector<bool>& remote, unsigned block) {
  std::vector<int> peers(remote.size());
  std::iota(peers.begin(), peers.end(), 0);
  std::erase_if(peers, [&](int peer) { return remote[peer] != (block == 0); });
  return peers;
}

std::vector<std::vector<uint32_t>> passed_round(std::vector<std::vector<uint32_t>> messages, unsigned rounds) {
  for (unsigned round = 0; round < rounds && !messages.empty(); ++round)
    std::rotate(messages.begin(), messages.end() - 1, messages.end());
  return messages;
}

std::optional<uint64_t> IntervalHeap::allocate(uint64_t bytes, uint64_t alignment) {
  for (uint64_t offset = 0; offset + bytes <= capacity_; offset += std::lcm(alignment, 16)) {
    const auto overlaps = [&](const Interval& other) {
      return offset < other.offset + other.bytes && other.offset < offset + bytes;
    };
    if (std::any_of(in_use_.begin(), in_use_.end(), overlaps)) continue;
    in_use_.push_back({offset, bytes});
    return offset;
  }
  return std::nullopt;
}

bool IntervalHeap::free(uint64_t offset) {
  return std::erase_if(in_use_, [&](const Interval& interval) { return interval.offset == offset; }) > 0;
}

}  // namespace simtcheck::model
