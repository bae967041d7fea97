#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

namespace simtcheck::sim {

// The latest value given to each byte. Neighbours with equal values are kept as one.
template <class Value>
class Intervals {
 public:
  void assign(uint64_t begin, uint64_t end, const Value& value) {
    auto at = by_end_.upper_bound(begin);
    while (at != by_end_.end() && at->second.begin < end) {
      if (at->second.begin < begin) by_end_.emplace_hint(at, begin, at->second);
      if (at->first > end) {
        at->second.begin = end;
        break;
      }
      at = by_end_.erase(at);
    }
    if (at != by_end_.begin() && std::prev(at)->first == begin && std::prev(at)->second.value == value) {
      begin = std::prev(at)->second.begin;
      by_end_.erase(std::prev(at));
    }
    by_end_.emplace_hint(at, end, Piece{begin, value});
  }

  // Calls `visit(value, begin, end)` for each part of the range that has one.
  template <class Visit>
  void each_in(uint64_t begin, uint64_t end, Visit visit) const {
    for (auto at = by_end_.upper_bound(begin); at != by_end_.end() && at->second.begin < end; ++at)
      visit(at->second.value, std::max(begin, at->second.begin), std::min(end, at->first));
  }

 private:
  struct Piece {
    uint64_t begin;
    Value value;
  };

  std::map<uint64_t, Piece> by_end_;
};

}  // namespace simtcheck::sim
