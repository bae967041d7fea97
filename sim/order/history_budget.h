// Decides which strong stores are worth a history. Histograms and counters would otherwise keep one for every word.
#pragma once

#include <array>
#include <vector>

#include "sim/base/events.h"
#include "sim/base/stamp.h"

namespace simtcheck::sim::order {

// It counts the locations made since a load last had a use for one: by instruction, and by space.
class HistoryBudget {
 public:
  // `launch` is the launch's first block. Each launch starts afresh.
  bool allows(const Site& store, bool global, BlockId launch) {
    if (store.id >= by_site_.size()) by_site_.resize(store.id + 1);
    const bool own = by_site_[store.id].below(kForSite, launch);
    return by_space_[global ? 1 : 0].below(kForSpace, launch) || own;
  }
  // Both come after an `allows` for the same instruction.
  void spend(const Site& store, bool global) {
    ++by_site_[store.id].locations;
    ++by_space_[global ? 1 : 0].locations;
  }
  void refund(const Site& store, bool global) {
    by_site_[store.id].locations = by_space_[global ? 1 : 0].locations = 0;
  }

 private:
  static constexpr uint64_t kForSite = 64;
  static constexpr uint64_t kForSpace = 8192;

  struct Count {
    BlockId launch = 0;
    uint64_t locations = 0;

    bool below(uint64_t limit, BlockId now) {
      if (launch < now) *this = {now, 0};
      return locations < limit;
    }
  };

  std::vector<Count> by_site_;
  std::array<Count, 2> by_space_;
};

}  // namespace simtcheck::sim::order
