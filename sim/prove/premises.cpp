#include "sim/prove/premises.h"

#include <fmt/format.h>

#include <cstring>

#include "sim/order/lane_access.h"

namespace simtcheck::sim::prove {
namespace {

Thread thread_of(const Threads& threads, int lane) { return {BlockOrder::of(*threads.block), threads.warp, lane}; }

// By rank, whether the thread comes after a read of that write, or of an update that follows from it.
std::vector<bool> observed_by(const Thread& thread, const History& history, const Event* except) {
  std::vector<bool> observed(history.order.size());
  for (const Event* event : history.events) {
    if (event != except && event->source != nullptr && thread.follows(event->stamp))
      observed[event->source->rank] = true;
  }
  for (size_t rank = observed.size(); --rank > 0;) {
    if (observed[rank] && history.order[rank]->is_update) observed[rank - 1] = true;
  }
  return observed;
}

Location locate(const order::Timeline& timeline, const Stamp& stamp, const Site& site) {
  constexpr std::array kNouns = {"read", "write", "update"};
  const order::Operation& launch = timeline.launch_of(stamp.block);
  return {.action = std::string(site.order == Order::plain ? "" : "atomic ") + kNouns[static_cast<int>(site.effect)],
          .actor = thread_name(launch.info, stamp.block - launch.first_block,
                               stamp.warp() * kWarpSize + first_lane(stamp.lanes)),
          .source = site.source,
          .kernel = std::string(launch.info.name),
          .host = launch.info.host};
}

}  // namespace

void Premises::doubt(std::string_view what, const SourceLine& source) {
  if (std::ranges::count(doubts_, what, &Refusal::message) == 0) doubts_.push_back({std::string(what), source});
}

// ---- Pooled updates ----

bool Premises::pools(const Context& context, const Step& step, const std::function<Decisions::Id()>& open) {
  const Site& site = *step.info->site;
  const auto* form = std::get_if<AtomicForm>(&step.info->form);
  if (form == nullptr || !form->commutes || !site.is_blind || order::acquires(site.order)) return false;
  auto known = poolings_.find(&site);
  if (known == poolings_.end()) {
    const Decisions::Id decision = open();
    const Choice* wish = decisions_.wish(decision);
    const bool is_ordered = wish != nullptr && wish->type == Choice::Type::ordered_updates;
    if (is_ordered) decisions_.follow(decision, context.instructions);
    known = poolings_.emplace(&site, Pooling{decision, is_ordered}).first;
  }
  if (known->second.is_ordered) return false;
  if (!site.reduction && BlockOrder::of(*context.block).may_release(site)) {
    std::vector<const Site*>& sites = blocks_[context.block].may_acquire;
    if (std::ranges::count(sites, &site) == 0) sites.push_back(&site);
  }
  return true;
}

// The search goes back to the first of them, and tries again with each of its updates an event.
void Premises::order_updates(const std::vector<const Site*>& sites) {
  if (!decisions_.is_searching()) return;
  Decisions::Id first = UINT32_MAX;
  for (const Site* site : sites) first = std::min(first, poolings_.at(site).decision);
  decisions_.offer_in_hindsight(first, Choice::Type::ordered_updates);
  decisions_.abandon(first);
}

// Between two fences, an update both releases and acquires.
void Premises::on(const Fenced& event) {
  const auto block = blocks_.find(event.threads.block);
  if (block != blocks_.end() && !block->second.may_acquire.empty() && order::acquires(event.site.order))
    order_updates(block->second.may_acquire);
}

void Premises::check_use(const Thread& thread, const History& history, const Site& site) {
  if (history.past.precedes(thread)) return;
  std::vector<const Site*> pooled = history.past.pooled_sites();
  if (history.kind.apply != nullptr && site.order != Order::plain) pooled.push_back(&site);
  if (!pooled.empty()) return order_updates(pooled);
  doubt("accesses of different sizes, or the host's, meet at an atomic location with no order between them",
        site.source);
}

// ---- Races ----

void Premises::report_race(const History& history, const Event& event, const Other& access) {
  // The race checker excuses some of these by rules of its own.
  if (event.site->widened || access.site.idle_bytes != 0 || !access.site.spare_lanes.empty())
    return doubt("an access overlaps an atomic one, with no order between them", access.site.source);
  const order::Timeline& timeline = machine_.ordering->timeline();
  Finding finding{
      .kind = Kind::race,
      .locations = {locate(timeline, event.stamp, *event.site), locate(timeline, access.thread.now(), access.site)},
      .advice =
          "a release after the first and an acquire before the second, or two atomics whose scopes "
          "take in both threads."};
  const Span overlap = history.bytes & access.bytes;
  finding.summary = fmt::format("unordered {} and {} of {} bytes of {} memory", finding.locations[0].action,
                                finding.locations[1].action, overlap.end - overlap.begin,
                                history.storage->space == ptx::Space::shared ? "shared" : "global");
  describe_memory(finding, *history.storage, overlap.begin);
  machine_.findings.report(std::move(finding));
}

void Premises::check_events(const History& history, const Other& access) {
  const bool is_strong = access.site.order != Order::plain;
  const Event* own = is_strong ? history.events.back() : nullptr;
  std::vector<bool> observed;
  for (const Event* event : history.events) {
    if (event->written == nullptr && (own != nullptr ? own->written == nullptr : access.site.effect == Effect::read))
      continue;
    if (event == own || (own != nullptr && own->reach.meets(event->reach)) || access.thread.follows(event->stamp))
      continue;
    if (event->written != nullptr) {
      if (observed.empty()) observed = observed_by(access.thread, history, own);
      const Span overlap = history.bytes & access.bytes;
      const bool is_equal_store =
          access.stored != nullptr && event->source == nullptr &&
          std::memcmp(&event->written->value[overlap.begin - history.bytes.begin],
                      access.stored + (overlap.begin - access.bytes.begin), overlap.end - overlap.begin) == 0;
      if (observed[event->written->rank] || is_equal_store) continue;
    }
    return report_race(history, *event, access);
  }
}

void Premises::check_plain(Storage& storage, const Other& access) {
  Histories& histories = Histories::of(storage);
  for (const std::shared_ptr<History>& history : histories.overlapping(access.bytes)) {
    check_use(access.thread, *history, access.site);
    if (!history->pool.precedes(access.thread)) order_updates(history->pool.pooled_sites());
    check_events(*history, access);
  }
  if (access.site.effect == Effect::read) return;
  const bool changes =
      access.stored == nullptr || std::memcmp(access.stored, storage.data + access.bytes.begin, access.site.size) != 0;
  histories.overwrite(access.bytes, changes);
}

void Premises::on(const StepAccess& access) {
  const Site& site = *access.site;
  if (!access.storage.stores || site.idle_bytes == ~uint32_t{0}) return;
  for (const int lane : EachLane{access.threads.lanes}) {
    Other other{thread_of(access.threads, lane), site, order::bytes_of(access, lane), nullptr};
    if (site.order == Order::plain) {
      if (site.effect == Effect::write && access.values != nullptr)
        other.stored = order::of_lane(access.values, access, lane);
      check_plain(access.storage, other);
      continue;
    }
    for (const std::shared_ptr<History>& history : Histories::of(access.storage).overlapping(other.bytes)) {
      if (history->has_narrow_scopes && !history->events.empty() && !site.async) check_events(*history, other);
    }
  }
}

void Premises::on(const BulkAccess& access) {
  if (!access.region->stores) return;
  check_plain(static_cast<Storage&>(*access.region), {thread_of(access.thread, first_lane(access.thread.lanes)),
                                                      *access.site, order::span_of(access.offset, access.size)});
}

void Premises::on(const RangeAccess& access) {
  if (!access.region.stores) return;
  const order::Timeline& timeline = machine_.ordering->timeline();
  const order::Operation& copy = *timeline.running(access.operation);
  const auto check = [&](const Stamp& stamp) {
    if (!timeline.precedes(stamp.block, copy) && copy.inherited.covers(stamp) != stamp.lanes &&
        !timeline.implies(copy.inherited, timeline.launch_of(stamp.block)))
      doubt("a copy or a memset touches an atomic location, and does not come after all the accesses to it");
  };
  Histories& histories = Histories::of(static_cast<Storage&>(access.region));
  const Span bytes = order::span_of(access.offset, access.size);
  for (const std::shared_ptr<History>& history : histories.overlapping(bytes)) {
    std::ranges::for_each(history->past.stamps(), check);
    std::ranges::for_each(history->pool.stamps(), check);
    for (const Event* event : history->events) {
      if (event->written != nullptr || access.effect != RangeEffect::read) check(event->stamp);
    }
  }
  if (access.effect != RangeEffect::read) histories.overwrite(bytes, true);
}

// ---- Barriers ----

void Premises::on(const CountedArrival& event) {
  Phases& phases = blocks_[event.threads.block].barriers[event.barrier];
  const Thread thread = thread_of(event.threads, first_lane(event.threads.lanes));
  if (!phases.last.precedes(thread))
    doubt("which warps meet at a barrier that counts its threads depends on their speed", event.step.info->source());
  Stamp arrival = thread.now();
  arrival.lanes = event.threads.lanes;
  phases.current.add(arrival);
}

void Premises::on(const BarrierCompleted& event) {
  const auto block = blocks_.find(&event.block);
  if (block == blocks_.end()) return;
  Phases& phases = block->second.barriers[event.barrier];
  phases.last = std::exchange(phases.current, {});
}

void Premises::on(const BlockEnded& event) { blocks_.erase(&event.block); }

void Premises::on(const Combined& event) { doubt("a bulk copy combines its data", event.step.info->source()); }

void Premises::on(const Undetermined& event) {
  if (std::ranges::count(doubts_, event.what, &Refusal::message) == 0)
    doubt(event.what, event.step != nullptr ? event.step->info->source() : SourceLine{});
}

}  // namespace simtcheck::sim::prove
