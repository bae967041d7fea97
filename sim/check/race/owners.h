// A quick proof that one launch's accesses to a global region have no race.
//
// It holds while each sector of 32 bytes is only read, or stays with one warp whose lanes keep to their own bytes of
// it. Most coalesced code is like that. A failed proof says nothing: the shadow then decides.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sim/check/race/tape.h"

namespace simtcheck::sim::race {

class Owners {
 public:
  void restart(const Operation& launch);

  bool extend(const Regular& regular);
  bool extend(const Access& run);

 private:
  static constexpr int kSectorBits = 5;
  static constexpr uint64_t kSectorsInPage = 1024;
  using Page = std::array<uint32_t, kSectorsInPage>;

  // Lane n of `lanes` is at `origin + n * access.size`.
  bool extend(const Access& access, LaneMask lanes, int64_t origin, bool is_broadcast);
  uint32_t& claim_of(uint64_t sector) {
    const uint64_t page = sector / kSectorsInPage;
    if (page >= pages_.size() || pages_[page] == nullptr) [[unlikely]]
      add_page(page);
    return (*pages_[page])[sector % kSectorsInPage];
  }
  void add_page(uint64_t page);

  BlockId first_block_ = 0;
  uint64_t warps_in_block_ = 0;
  std::vector<Page*> pages_;  // Those of this proof.
  std::vector<uint64_t> pages_in_use_;
  std::vector<std::unique_ptr<Page>> pool_;
};

}  // namespace simtcheck::sim::race
