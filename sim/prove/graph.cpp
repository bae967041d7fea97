#include "sim/prove/graph.h"

#include <cstring>

#include "sim/order/lane_access.h"

namespace simtcheck::sim::prove {
namespace {

order::Release release_of(const Thread& thread, const WarpAccess& access) {
  if (!thread.block.may_release(*access.site)) return {};
  order::Release release =
      thread.block.release(thread.warp, thread.lane, *access.site, order::address_of(access, thread.lane));
  if (!order::is_global(access)) release.narrow_to(Scope::block);
  return release;
}

order::Update::Value value_of(const Write& write, size_t size) {
  order::Update::Value value = 0;
  std::memcpy(&value, write.value.data(), size);
  return value;
}

void acquire(const Thread& thread, const WarpAccess& access, const Write& source) {
  BlockOrder& block = thread.block;
  order::note_read(access, block);
  if (source.author != nullptr && source.author->stamp.block != block.id())
    block.last_signal = {access.site, source.author->site, source.author->stamp.block, source.released_to};
  if (access.site->reduction) return;
  block.acquire({thread.warp, lane_bit(thread.lane), false}, *access.site, order::address_of(access, thread.lane),
                source.published.to(block));
  if (access.site->is_flag()) block.hear(thread.warp, source.news);
}

}  // namespace

// An update that changes nothing is only a read, as a failed swap is in C++. Otherwise a poll would be a store. The
// exceptions are one that is there for what it releases, and one that may yet be redone.
bool Request::writes_after(const Write& source) const {
  if (site.effect != Effect::update || site.is_blind || update.apply == nullptr) return site.effect != Effect::read;
  const order::Update::Value old = value_of(source, site.size);
  const order::Update::Value result = update.apply(old, update.operand, update.swap);
  if (std::memcmp(&result, &old, site.size) != 0) return true;
  return !site.steers && !(is_swap && old != update.operand) && thread.block.may_release(site);
}

std::vector<uint32_t> Graph::options(const Request& request) {
  const History& history = *request.history;
  const uint32_t last = history.latest().rank;
  uint32_t first = 0;
  const Fences before = last != 0 ? fences_.before(request.thread) : Fences();
  for (auto other = history.events.rbegin(); other != history.events.rend() && first != last; ++other) {
    const uint32_t rank = (*other)->position() / 2;
    if (rank > first && (request.thread.follows((*other)->stamp) || fences_.binds(before, **other))) first = rank;
  }
  work_ += history.events.size() + fences_.size();

  std::vector<uint32_t> ranks;
  for (uint32_t rank = last + 1; rank-- > first;) {
    const Write& write = *history.order[rank];
    const bool is_taken = rank != last && history.order[rank + 1]->is_update;
    if (write.serial >= request.first_serial &&
        (!is_taken || !request.writes_after(write) || may_overtake(request, rank)))
      ranks.push_back(rank);
  }
  return ranks;
}

// Whether a write may land before the updates that follow `rank`. Those that did not lead to it can wait for it
// instead.
bool Graph::may_overtake(const Request& request, uint32_t rank) {
  const History& history = *request.history;
  const Event& first = *history.order[rank + 1]->author;
  if (!first.site->is_blind) return false;
  View causes = request.causes;
  if (request.reads()) causes.add(history.order[rank]->causes);
  if (causes.covers(first.name) == 0) return false;
  uint32_t end = rank + 1;
  while (end < history.order.size() && history.order[end]->is_update) ++end;
  bool is_unseen = true;
  for (const Event* event : history.events) {
    if (event->source == nullptr || event->position() <= 2 * rank + 1 || event->source->rank >= end) continue;
    if (event->site->is_blind && event->update.apply != nullptr) continue;
    is_unseen = false;
    if (event->site->is_blind) too_wide_to_redo = event->site;
    if (event->decision && causes.covers(event->name) == 0)
      decisions_.offer_in_hindsight(*event->decision, Choice::Type::late_load);
  }
  return is_unseen;
}

void Graph::redo_updates_after(History& history, const Write& write) {
  for (uint32_t rank = write.rank + 1; rank < history.order.size() && history.order[rank]->is_update; ++rank) {
    Write& source = *history.order[rank - 1];
    Write& redone = *history.order[rank];
    const order::Update& update = redone.author->update;
    const order::Update::Value value = update.apply(value_of(source, history.size()), update.operand, update.swap);
    std::memcpy(redone.value.data(), &value, history.size());
    redone.author->source = &source;
    redone.undefined = source.undefined;
    redone.serial = write.serial;
    redone.published = source.published;
    redone.published.add(redone.own);
    redone.news.add(source.news);
    redone.causes.add(source.causes);
  }
}

// Memory always holds the latest write. It holds an older one only while an instruction reads that.
Event& Graph::add(const Request& request, uint32_t rank, Stamp name, View& causes, const std::function<void()>& run) {
  History& history = *request.history;
  const Thread& thread = request.thread;
  before_use(thread, history, request.site);
  Event& event = events_.emplace_back(
      Event{&request.site, thread.now(), {thread.block, request.site.scope}, name, request.history});
  event.update = request.update;
  history.has_narrow_scopes |= thread.block.reach(request.site.scope) != Scope::system;

  std::vector<const Event*> unordered;  // Before it acquires anything.
  if (request.site.effect != Effect::read) {
    std::ranges::copy_if(history.events, std::back_inserter(unordered),
                         [&](const Event* other) { return other->decision && !thread.follows(other->stamp); });
  }

  const bool is_latest = rank == history.latest().rank;
  if (request.reads()) event.source = history.order[rank];
  if (request.reads() && !is_latest) history.write_memory(*event.source);
  placing_.emplace(Placing{request, event, rank});
  run();
  placing_.reset();
  if (event.written != nullptr) history.read_memory(*event.written);

  const View before = causes;
  if (event.source != nullptr) causes.add(event.source->causes);
  offer_waits(request, event, unordered, before, causes);
  causes.add(View(name.block, name.epoch + 1));
  if (event.written != nullptr) {
    event.written->causes = causes;
    redo_updates_after(history, *event.written);
  }
  if (!is_latest) history.write_memory(history.latest());
  return event;
}

// An earlier read could have waited for this write, unless it is one of the write's causes. An earlier update could
// also have left its source to this one.
void Graph::offer_waits(const Request& request, const Event& event, std::span<const Event* const> unordered,
                        const View& before, const View& after) {
  for (const Event* other : unordered) {
    const bool could_read = event.written != nullptr && after.covers(other->name) == 0;
    const bool could_yield = event.source != nullptr && other->written != nullptr &&
                             other->source->serial >= request.first_serial && before.covers(other->name) == 0 &&
                             request.writes_after(*other->source);
    if (could_yield || could_read) decisions_.offer_in_hindsight(*other->decision, Choice::Type::late_load);
  }
}

void Graph::remove(Event& read) { std::erase(std::exchange(read.history, nullptr)->events, &read); }

void Graph::pool(PoolKind kind, const std::function<void()>& run) {
  pooling_ = kind;
  run();
}

void Graph::place(WarpAccess& access, BlockOrder& block) {
  if (access.site->async) return;
  placing_ ? place_event(access) : place_pooled(access, block);
}

void Graph::place_event(WarpAccess& access) {
  const auto& [request, event, rank] = *placing_;
  const Thread& thread = request.thread;
  History& history = *request.history;
  const bool writes = request.writes_after(*history.order[rank]);
  if (event.source != nullptr) {
    acquire(thread, access, *event.source);
    if (event.source != &history.writes.back()) access.stale = access.threads.lanes;
  }
  if (writes) {
    Write& write = *(event.written = &history.insert_after(rank));
    write.author = &event;
    write.is_update = event.source != nullptr;
    if (write.is_update) {
      write.published = event.source->published;
      write.news = event.source->news;
    }
    if (has_news) write.news.add(thread.block.news(thread.warp));
    const order::Release release = release_of(thread, access);
    write.own.add(thread.block, release);
    write.published.add(write.own);
    for (int scope = 0; scope < kScopes; ++scope) {
      if (release.to[scope]) write.released_to = static_cast<Scope>(scope);
    }
  }
  event.fences_before = fences_.before(thread);
  fences_.add_event(event);
  history.events.push_back(&event);
}

void Graph::place_pooled(WarpAccess& access, BlockOrder& block) {
  auto& storage = static_cast<Storage&>(*access.region);
  for (const int lane : EachLane{access.threads.lanes}) {
    const Thread thread{block, access.threads.warp, lane};
    History& history = *Histories::of(storage).for_use(storage, order::bytes_of(access, lane), pooling_);
    before_use(thread, history, *access.site);
    history.pool.add({block.id(), access.stamp.epoch, lane_bit(lane), access.stamp.agent});
    history.pool.add_site(access.site);
    history.latest().published.add(block, release_of(thread, access));
  }
}

void Graph::fence(BlockOrder& block, const order::Group& group, const Site& site) {
  const Epoch epoch = block.now();
  block.fence(group, site);
  for (const int lane : EachLane{site.order == Order::sc && !events_.empty() ? group.lanes : 0}) {
    const Stamp stamp{block.id(), epoch, lane_bit(lane), static_cast<Agent>(group.warp)};
    fences_.add_fence({block, group.warp, lane}, stamp, site.scope, events_);
    work_ += events_.size() + fences_.size() * (1 + fences_.size() / 64);
    if (is_too_large() && decisions_.is_searching()) return;
  }
}

void Graph::clear() {
  too_wide_to_redo = nullptr;
  events_.clear();
  fences_ = {};
}

bool Graph::is_too_large() const {
  constexpr uint64_t kMostWork = uint64_t{1} << 25;
  constexpr size_t kMostEvents = 1 << 18;
  return work_ > kMostWork || events_.size() > kMostEvents;
}

}  // namespace simtcheck::sim::prove
