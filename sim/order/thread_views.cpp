#include "sim/order/thread_views.h"

#include <algorithm>
#include <utility>

namespace simtcheck::sim::order {
namespace {

void drop_empty(std::vector<Mark>& marks) {
  std::erase_if(marks, [](const Mark& mark) { return mark.lanes == 0; });
}

}  // namespace

const View ThreadViews::kNothing;

const View& ThreadViews::of_lane(uint32_t warp, int lane) const {
  return (lanes_with_views(warp) & lane_bit(lane)) != 0 ? (*warps_[warp].lanes)[lane] : kNothing;
}

LaneMask ThreadViews::privately_covers(uint32_t warp, int lane, const Stamp& stamp) const {
  if (stamp.block != block_ || !has_layers(warp)) return 0;
  LaneMask lanes = 0;
  for (const Mark& mark : warps_[warp].marks) {
    if (mark.agent == stamp.agent && stamp.epoch < mark.before) lanes |= mark.lanes;
  }
  return lanes & stamp.lanes & lane_bit(lane);
}

LaneMask ThreadViews::covers(uint32_t warp, int lane, const Stamp& stamp) const {
  return of_block_.covers(stamp) | of_warp(warp).covers(stamp) | of_lane(warp, lane).covers(stamp) |
         privately_covers(warp, lane, stamp);
}

ThreadViews::Warp& ThreadViews::use(uint32_t warp) {
  if (warp >= warps_.size()) warps_.resize(warp + 1);
  warps_in_use_ |= uint32_t{1} << warp;
  return warps_[warp];
}

void ThreadViews::add(const Group& group, const View& view) {
  if (!view || view == of_block_) return;
  Warp& warp = use(group.warp);
  if (group.whole) return warp.common.add(view);
  if (!warp.lanes) warp.lanes = std::make_unique<std::array<View, kWarpSize>>();
  warp.lanes_in_use |= group.lanes;
  for (int lane : EachLane{group.lanes}) {
    View& own = (*warp.lanes)[lane];
    auto& [last, before] = warp.recent;
    if (own != last.own || view != last.added) std::swap(last, before);
    if (own != last.own || view != last.added) last = {own, view, own | view};
    own = last.result;
  }
}

void ThreadViews::add_private(const Mark& mark) {
  std::vector<Mark>& marks = use(mark.agent % kMaxWarps).marks;
  Mark news = mark;
  for (Mark& old : marks) {
    if (old.agent != mark.agent) continue;
    if (old.before <= mark.before) {
      old.lanes &= ~mark.lanes;
    } else {
      news.lanes &= ~old.lanes;
    }
  }
  marks.push_back(news);
  drop_empty(marks);
}

void ThreadViews::add_from(const ThreadViews& other, const Group& group) {
  if (!other.has_layers(group.warp)) return;
  const Warp& from = other.warps_[group.warp];
  add(group, from.common);
  for (LaneMask rest = from.lanes_in_use & group.lanes; rest != 0;) {
    const View& view = (*from.lanes)[std::countr_zero(rest)];
    LaneMask alike = 0;
    for (int lane : EachLane{rest}) {
      if ((*from.lanes)[lane] != view) break;
      alike |= lane_bit(lane);
    }
    add({group.warp, alike, false}, view);
    rest &= ~alike;
  }
  for (const Mark& mark : from.marks) add_private({mark.agent, mark.lanes & group.lanes, mark.before});
}

View ThreadViews::gather(uint32_t warp, LaneMask lanes) const {
  if (!has_layers(warp)) return {};
  const Warp& from = warps_[warp];
  View view = from.common;
  const View* previous = &from.common;
  for (int lane : EachLane{from.lanes_in_use & lanes}) {
    const View& own = (*from.lanes)[lane];
    if (own != *std::exchange(previous, &own)) view.add(own);
  }
  std::vector<Mark> marks;
  for (const Mark& mark : from.marks) {
    if ((mark.lanes & lanes) != 0) marks.push_back({mark.agent, mark.lanes & lanes, mark.before});
  }
  if (!marks.empty()) view.add(View(block_, 0, std::move(marks)));
  return view;
}

View ThreadViews::fold(uint32_t warp, int lane) {
  View view = gather(warp, lane_bit(lane));
  if (view == of_warp(warp) || view == of_lane(warp, lane)) return view;
  add({warp, lane_bit(lane), false}, view);
  for (Mark& mark : warps_[warp].marks) mark.lanes &= ~lane_bit(lane);
  drop_empty(warps_[warp].marks);
  return view;
}

void ThreadViews::restore(uint32_t warp, int lane, const View& view) {
  if ((lanes_with_views(warp) & lane_bit(lane)) != 0) (*warps_[warp].lanes)[lane] = view;
}

void ThreadViews::drop_lanes(Warp& warp) {
  for (int lane : EachLane{std::exchange(warp.lanes_in_use, 0)}) (*warp.lanes)[lane] = {};
  warp.marks.clear();
}

void ThreadViews::share_in_warp(uint32_t warp) {
  if (!has_layers(warp)) return;
  warps_[warp].common = gather(warp, kAllLanes);
  drop_lanes(warps_[warp]);
}

void ThreadViews::share_in_block() {
  if (warps_in_use_ == 0) return;
  View all;
  for (int warp : EachLane{warps_in_use_}) all.add(gather(warp, kAllLanes));
  all.add(of_block_);
  clear();
  of_block_ = std::move(all);
}

void ThreadViews::clear() {
  for (int warp : EachLane{std::exchange(warps_in_use_, 0)}) {
    warps_[warp].common = {};
    drop_lanes(warps_[warp]);
  }
  of_block_ = {};
}

}  // namespace simtcheck::sim::order
