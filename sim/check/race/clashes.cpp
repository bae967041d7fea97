#include "sim/check/race/clashes.h"

#include <algorithm>
#include <limits>

namespace simtcheck::sim::race {

void Clashes::Clash::add(Stamp store, int lane) {
  store.lanes = lane_bit(lane);
  const auto same = std::ranges::find(stores, store.agent, &Stamp::agent);
  if (same == stores.end()) return stores.push_back(store);
  same->lanes |= store.lanes;
  same->epoch = std::max(same->epoch, store.epoch);
}

bool Clashes::Clash::precedes(const Threads& thread) const {
  const BlockOrder& block = BlockOrder::of(*thread.block);
  return std::ranges::all_of(stores, [&](const Stamp& store) {
    return block.before_thread(thread.warp, first_lane(thread.lanes), store) == store.lanes;
  });
}

void Clashes::add(const Race& race) {
  Clash& clash = by_offset_[race.bytes.begin];
  clash.add(*race.earlier.access, race.earlier.lane);
  clash.add(*race.later.access, race.later.lane);
  if (clash.end > race.bytes.end) return;
  clash = {race.bytes.end,     *race.earlier.access, race.earlier.lane,
           *race.later.access, race.later.lane,      std::move(clash.stores)};
}

void Clashes::on_access(Span bytes, const Site& site, const Threads& by, const Region& region, RaceReporter& reporter) {
  constexpr int64_t kWidest = std::numeric_limits<decltype(Access::size)>::max();
  const BlockOrder& block = BlockOrder::of(*by.block);
  for (auto at = by_offset_.lower_bound(bytes.begin - kWidest); at != by_offset_.end() && at->first < bytes.end;) {
    const auto& [begin, clash] = *at;
    // The shadow has only one of the stores, and a strong store races with the others too.
    const bool reads = clash.end > bytes.begin &&
                       (site.effect != Effect::write || (site.order != Order::plain && !clash.precedes(by)));
    if (reads) {
      reporter.report({Verdict::race,
                       {&block.launch(), &clash.earlier, clash.earlier_lane},
                       {&block.launch(), &clash.later, clash.later_lane},
                       region,
                       {begin, clash.end},
                       &block});
    }
    const bool ends = reads || (begin >= bytes.begin && clash.end <= bytes.end && clash.precedes(by));
    at = ends ? by_offset_.erase(at) : std::next(at);
  }
}

}  // namespace simtcheck::sim::race
