// What the program has advised about managed memory, for it to read back. It holds for whole pages.
#pragma once

#include <array>
#include <cstdint>

#include "sim/check/intervals.h"
#include "sim/host/pages.h"

namespace simtcheck::sim::host {

class ManagedHints {
 public:
  enum Hint : uint8_t { read_mostly, preferred, prefetched, accessed_by_device, accessed_by_host };
  // A hint's value is one of these, or a device.
  static constexpr int kHost = -1;
  static constexpr int kNowhere = -2;

  void set(Hint hint, uint64_t address, uint64_t size, int value) {
    const Pages pages = Pages::round(address, size);
    if (size != 0) values_.at(hint).assign(pages.begin, pages.end, value);
  }

  // kNowhere unless all of the range agrees.
  int get(Hint hint, uint64_t address, uint64_t size) const {
    int common = kNowhere;
    uint64_t agreed = 0;
    values_.at(hint).each_in(address, address + size, [&](int value, uint64_t begin, uint64_t end) {
      if (agreed == 0) common = value;
      if (value == common) agreed += end - begin;
    });
    return agreed == size ? common : kNowhere;
  }

 private:
  std::array<Intervals<int>, 5> values_;
};

}  // namespace simtcheck::sim::host
