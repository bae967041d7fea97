#include "tests/race/reference_checker.h"

#include <algorithm>
#include <cstring>

namespace simtcheck::sim {
namespace {

bool acquiring(const Site& site) {
  return site.order == Order::acquire || site.order == Order::acq_rel || site.order == Order::sc;
}
bool releasing(const Site& site) {
  return site.order == Order::release || site.order == Order::acq_rel || site.order == Order::sc;
}
bool wide(const Site& site) { return site.scope == Scope::device; }

uint32_t word_at(const std::byte* bytes) {
  uint32_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

}  // namespace

void ReferenceChecker::Clock::join(const Clock& other) {
  times.resize(std::max(times.size(), other.times.size()));
  for (size_t i = 0; i < other.times.size(); ++i) times[i] = std::max(times[i], other.times[i]);
}

void ReferenceChecker::Clock::join(Event event) {
  times.resize(std::max<size_t>(times.size(), event.actor + 1));
  times[event.actor] = std::max(times[event.actor], event.time);
}

void ReferenceChecker::Scoped::join(const Scoped& other, bool device_scope) {
  block.join(other.block);
  if (device_scope) device.join(other.device);
}

void ReferenceChecker::Knowledge::join(const Knowledge& other) {
  known.join(other.known);
  pending.join(other.pending);
  fenced.join(other.fenced);
}

ReferenceChecker::Event ReferenceChecker::next(uint32_t actor) { return {actor, ++now_}; }

// ---- Streams ----

void ReferenceChecker::on(const OperationStarted& event) {
  const auto& [operation] = event;
  Clock clock;
  for (const auto& [number, earlier] : operations_) {
    if (at(operation.after, earlier.info.stream) > earlier.info.sequence) clock.join(earlier.clock);
  }
  operations_[operation.number] = {operation, clock};
}

void ReferenceChecker::on(const OperationEnded& event) {
  const auto& [operation] = event;
  Clock& clock = operations_.at(operation.number).clock;
  for (const auto& [identity, block] : blocks_) {
    if (block.operation != operation.number) continue;
    for (const auto& [index, thread] : block.threads) {
      clock.join(thread.known);
      clock.join(thread.last_copy);
    }
  }
}

void ReferenceChecker::on(const RangeAccess& event) {
  const auto& [operation, region, offset, size, effect] = event;
  Clock& clock = operations_.at(operation.number).clock;
  const Access access{next(actors_++), static_cast<uint32_t>(operation.host), effect != RangeEffect::read};
  clock.join(access.event);
  touch({&region, 0, offset}, size, access, clock);
}

// ---- Barriers ----

void ReferenceChecker::on(const BlockStarted& event) {
  const auto& [identity] = event;
  Block& block = blocks_[&identity] = {actors_++, identity.launch->number};
  for (uint32_t index = 0; index < identity.threads; ++index) block.threads[index].warp = index / kWarpSize;
}

// A thread gets its clock when it first does something, which spares the lanes that only exit.
std::vector<ReferenceChecker::Thread*> ReferenceChecker::threads_of(const Threads& threads) {
  Block& block = blocks_.at(threads.block);
  std::vector<Thread*> found;
  for (int lane : EachLane{threads.lanes}) {
    Thread& thread = block.threads.at(threads.warp * kWarpSize + lane);
    if (thread.actor == 0) {
      thread.actor = actors_++;
      thread.copier = actors_++;
      thread.block = block.number;
      thread.known.join(operations_.at(block.operation).clock);
    }
    found.push_back(&thread);
  }
  return found;
}

void ReferenceChecker::on(const Exited& event) {
  const auto& [threads] = event;
  std::map<uint32_t, Thread>& all = blocks_.at(threads.block).threads;
  for (int lane : EachLane{threads.lanes}) {
    const uint32_t index = threads.warp * kWarpSize + lane;
    all.at(index).exited = true;
    if (all.at(index).actor == 0) all.erase(index);
  }
}

void ReferenceChecker::meet(const std::vector<Thread*>& threads, Knowledge all) {
  for (const Thread* thread : threads) all.join(*thread);
  for (Thread* thread : threads) thread->join(all);
}

void ReferenceChecker::on(const WarpSynced& event) {
  const auto& [threads] = event;
  std::vector<Thread*> meeting = threads_of(threads);
  std::vector<Thread*> warp;
  size_t live = 0;
  for (auto& [index, thread] : blocks_.at(threads.block).threads) {
    if (thread.warp != threads.warp) continue;
    warp.push_back(&thread);
    live += thread.exited ? 0 : 1;
  }
  meet(live == meeting.size() ? warp : meeting, {});
}

void ReferenceChecker::on(const BarrierSignalled& event) {
  const auto& [threads, barrier] = event;
  for (const Thread* thread : threads_of(threads)) blocks_.at(threads.block).barriers[barrier].join(*thread);
}

void ReferenceChecker::on(const BarrierCompleted& event) {
  const auto& [identity, barrier, waiting, whole_block] = event;
  Block& block = blocks_.at(&identity);
  std::vector<Thread*> meeting;
  for (uint32_t warp = 0; warp < waiting.size(); ++warp) {
    for (Thread* thread : threads_of({&identity, warp, waiting[warp]})) meeting.push_back(thread);
  }
  for (auto& [index, thread] : block.threads) {
    if (whole_block && thread.exited) meeting.push_back(&thread);
  }
  meet(meeting, block.barriers[barrier]);
  block.barriers.erase(barrier);
}

void ReferenceChecker::on(const MbarrierUsed& event) {
  using Type = MbarrierUsed::Type;
  Block& block = blocks_.at(event.threads.block);
  Knowledge& arrived = block.arrived[event.mbarrier];
  if (event.type == Type::complete) return block.completed[event.mbarrier].join(arrived);
  for (Thread* thread : threads_of(event.threads)) {
    if (event.type == Type::arrive) arrived.join(*thread);
    if (event.type == Type::copies_arrive) arrived.known.join(thread->last_copy);
    if (event.type == Type::wait) thread->join(block.completed[event.mbarrier]);
  }
}

void ReferenceChecker::on(const CopiesCommitted& event) {
  const auto& [threads, bulk] = event;
  for (Thread* thread : threads_of(threads)) thread->copy_groups.push_back(thread->last_copy);
}

void ReferenceChecker::on(const CopiesAwaited& event) {
  for (Thread* thread : threads_of(event.threads)) {
    for (size_t i = 0; i + event.groups_left < thread->copy_groups.size(); ++i)
      thread->known.join(thread->copy_groups[i]);
  }
}

// ---- Release and acquire ----

void ReferenceChecker::on(const Fenced& event) {
  const auto& [threads, site] = event;
  for (Thread* thread : threads_of(threads)) {
    if (acquiring(site)) thread->known.join(thread->pending.block);
    if (acquiring(site) && wide(site)) thread->known.join(thread->pending.device);
    thread->known.join(next(thread->actor));
    if (releasing(site)) thread->fenced.join({thread->known, thread->known}, wide(site));
  }
}

// Returns whether the value is the latest.
bool ReferenceChecker::load(Thread& thread, const Site& site, const Place& place, uint32_t value, Event event) {
  std::vector<Store>& stores = stores_[place];
  auto read = stores.rbegin();
  for (; read != stores.rend() && read->value != value; ++read) {
    for (const Event witness : read->witnesses) saw_forbidden_load |= thread.known.after(witness);
  }
  if (read == stores.rend()) {
    saw_forbidden_load = true;
    return false;
  }
  read->witnesses.push_back(event);
  const Scoped released{read->by_block[thread.block], read->device};
  Scoped& seen_here = thread.read_at[place];
  seen_here.join(released, wide(site));
  if (acquiring(site)) {
    thread.known.join(seen_here.block);
    if (wide(site)) thread.known.join(seen_here.device);
  } else {
    thread.pending.join(released, wide(site));
  }
  return read == stores.rbegin();
}

void ReferenceChecker::store(Thread& thread, const Site& site, const Place& place, uint32_t value, Event event) {
  std::vector<Store>& stores = stores_[place];
  if (site.effect == Effect::write) stores.push_back({value});
  if (stores.back().value != value) stores.push_back({value, stores.back().device, stores.back().by_block});
  if (releasing(site)) thread.released_at[place].join({thread.known, thread.known}, wide(site));
  Scoped released = thread.fenced;
  released.join(thread.released_at[place]);
  stores.back().by_block[thread.block].join(released.block);
  if (wide(site)) stores.back().device.join(released.device);
  stores.back().witnesses.push_back(event);
}

// ---- Accesses ----

bool ReferenceChecker::conflict(const Access& a, const Access& b, bool shared) {
  if (!a.writes && !b.writes) return false;
  if (a.strong == nullptr || b.strong == nullptr) return true;
  if (a.block != b.block) return !wide(*a.strong) || !wide(*b.strong);
  const auto trades = [](const Site& site) { return site.is_volatile && !site.polls; };
  return shared && a.warp == b.warp && a.writes != b.writes && trades(*a.strong) && trades(*b.strong);
}

void ReferenceChecker::follow_clash(const Place& place, const Access& access, const Clock& known) {
  const auto found = clashes_.find(place);
  if (found == clashes_.end()) return;
  std::vector<Event>& stores = found->second;
  if (!access.is_store) {
    reads_a_clash |= !stores.empty();
    reads_where_one_was = true;
    return;
  }
  reads_where_one_was |= access.strong != nullptr;
  if (std::all_of(stores.begin(), stores.end(), [&](Event store) { return known.after(store); })) {
    stores.clear();
  }
}

void ReferenceChecker::judge(const Place& place, const Access& old, const Access& access) {
  const bool both_store = old.is_store && access.is_store;
  const bool may_clash = both_store && old.strong == nullptr && access.strong == nullptr && std::get<1>(place) != 0;
  if ((both_store && access.repeats) || may_clash) {
    noted.insert(old.label);
    if (!access.repeats) clashes_[place].insert(clashes_[place].end(), {old.event, access.event});
    return;
  }
  if (old.overwritten_by == 0) rivals.insert(old.label);
  if (old.overwritten_by == access.label) optional_rivals.insert(old.label);
}

void ReferenceChecker::touch(Place place, uint64_t size, const Access& access, const Clock& known) {
  const bool shared = std::get<1>(place) != 0;
  const auto is_known = [&](Event event) { return known.after(event); };
  for (uint64_t i = 0; i < size; ++i, ++std::get<2>(place)) {
    follow_clash(place, access, known);
    std::vector<Access>& earlier = accesses_[place];
    for (const Access& old : earlier) {
      const bool ordered = is_known(old.event) || std::any_of(old.observers.begin(), old.observers.end(), is_known);
      if (!ordered && conflict(old, access, shared)) judge(place, old, access);
    }
    // Coherence orders an overwritten strong store before whatever comes after the store that replaced it.
    for (Access& old : earlier) {
      const bool replaces = access.writes && (access.strong != nullptr || (access.is_store && !access.repeats));
      if (replaces && old.writes && old.strong != nullptr && old.overwritten_by == 0) old.overwritten_by = access.label;
    }
    earlier.push_back(access);
  }
}

void ReferenceChecker::on(const WarpAccess& access) {
  std::vector<std::byte> memory(access.region->data, access.region->data + access.region->size);
  const std::vector<Thread*> threads = threads_of(access.threads);
  size_t index = 0;
  for (int lane : EachLane{access.threads.lanes}) access_lane(access, lane, *threads[index++], memory);
}

void ReferenceChecker::access_lane(const WarpAccess& access, int lane, Thread& thread, std::vector<std::byte>& memory) {
  const Site& site = *access.site;
  const uint64_t offset = access.address[lane] - access.region->address;
  const Place place{access.region, access.region->space == ptx::Space::shared ? thread.block : 0, offset};
  const Event event = next(site.async ? thread.copier : thread.actor);
  if (site.async) thread.last_copy = event;
  Access record{event, site.source.line, site.effect != Effect::read, nullptr, thread.block, thread.warp};
  record.is_store = site.effect == Effect::write;
  if (site.order == Order::plain) {
    if (record.is_store && access.values != nullptr) {
      const std::byte* stored = access.values + size_t{site.size} * lane;
      record.repeats = std::memcmp(&memory[offset], stored, site.size) == 0;
      std::memcpy(&memory[offset], stored, site.size);
    }
    if (!site.async) thread.known.join(event);
    return touch(place, site.size, record, thread.known);
  }
  thread.known.join(event);
  record.strong = &site;
  const uint32_t value = word_at(access.values + lane * sizeof value);
  const uint32_t before =
      word_at(site.effect == Effect::update ? access.before + lane * sizeof value : &memory[offset]);
  std::vector<Store>& stores = stores_[place];
  if (stores.empty() || stores.back().value != before) stores = {{before}};
  const bool fresh = site.effect != Effect::write && !site.reduction &&
                     load(thread, site, place, record.writes ? before : value, event);
  if (record.writes) {
    store(thread, site, place, value, event);
    std::memcpy(&memory[offset], &value, sizeof value);
  }
  touch(place, site.size, record, thread.known);
  if (!fresh || record.writes) return;
  for (Place byte = place; std::get<2>(byte) < offset + site.size; ++std::get<2>(byte)) {
    for (Access& old : accesses_[byte]) {
      if (old.writes && old.strong != nullptr) old.observers.push_back(event);
    }
  }
}

}  // namespace simtcheck::sim
