#include "sim/prove/history.h"

#include <algorithm>
#include <cstring>

namespace simtcheck::sim::prove {
namespace {

constexpr std::array kAllScopes = {Scope::block, Scope::cluster, Scope::device, Scope::system};

order::Domain domain_of(const BlockOrder& block, Scope scope) {
  return block.reach(scope) == Scope::system ? 0 : block.domain(block.reach(scope));
}

// A widened update may reach past the end of its storage.
uint64_t bytes_inside(const History& history) {
  return std::min<uint64_t>(history.size(), history.storage->size - history.bytes.begin);
}

void hand_down(const History& old, History& next) {
  const bool was_used = !old.events.empty() || !old.pool.stamps().empty();
  const Frontier& frontier = was_used ? old.pool : old.past;
  for (const Stamp& stamp : frontier.stamps()) next.past.add(stamp);
  for (const Site* site : frontier.pooled_sites()) next.past.add_site(site);
  for (const Event* event : old.events) next.past.add(event->stamp);
  next.latest().published.add(old.latest().published);
}

}  // namespace

bool Thread::follows(const Stamp& stamp) const {
  LaneMask lanes = block.before_block(stamp);
  if (lanes != stamp.lanes) lanes |= block.before_warp(warp, stamp) | block.before_lane(warp, lane, stamp);
  return lanes == stamp.lanes;
}

Reach::Reach(const BlockOrder& block, Scope widest) : scope(widest) {
  for (const Scope each : kAllScopes) domains[static_cast<int>(each)] = domain_of(block, each);
}

bool Reach::meets(const Reach& other) const {
  const int narrower = static_cast<int>(std::min(scope, other.scope));
  return domains[narrower] == other.domains[narrower];
}

void Published::add(const Published& other) {
  for (const auto& [domain, view] : other.views_) views_[domain].add(view);
}

void Published::add(const BlockOrder& writer, const order::Release& release) {
  for (const Scope scope : kAllScopes) {
    if (release[scope]) views_[domain_of(writer, scope)].add(release[scope]);
  }
}

order::Release Published::to(const BlockOrder& reader) const {
  order::Release release;
  for (const Scope scope : kAllScopes) {
    const auto found = reader.reach(scope) == scope ? views_.find(domain_of(reader, scope)) : views_.end();
    if (found != views_.end()) release[scope] = found->second;
  }
  return release;
}

void Frontier::add(const Stamp& stamp) {
  newest_ = std::max(newest_, stamp.block);
  Stamp* last = stamps_.empty() ? nullptr : &stamps_.back();
  if (last != nullptr && last->block == stamp.block && last->agent == stamp.agent && last->epoch == stamp.epoch) {
    last->lanes |= stamp.lanes;
  } else {
    stamps_.push_back(stamp);
  }
}

void Frontier::add_site(const Site* site) {
  if (std::ranges::count(sites_, site) == 0) sites_.push_back(site);
}

bool Frontier::precedes(const Thread& thread) const {
  return newest_ < thread.block.launch().horizon ||
         std::ranges::all_of(stamps_, [&](const Stamp& stamp) { return thread.follows(stamp); });
}

History::History(Storage& storage, Span bytes, PoolKind kind) : storage(&storage), bytes(bytes), kind(kind) {
  read_memory(*order.emplace_back(&writes.emplace_back()));
}

bool History::is_in_memory(const Bytes& value) const {
  return storage != nullptr && std::memcmp(storage->data + bytes.begin, value.data(), size()) == 0;
}

void History::read_memory(Write& write) const {
  std::memcpy(write.value.data(), storage->data + bytes.begin, size());
  if (storage->defined.defined(bytes.begin, bytes_inside(*this))) return;
  for (uint64_t byte = 0; byte < bytes_inside(*this); ++byte)
    write.undefined.push_back(storage->defined.at(bytes.begin + byte));
}

void History::write_memory(const Write& write) const {
  std::memcpy(storage->data + bytes.begin, write.value.data(), size());
  storage->defined.define(bytes.begin, bytes_inside(*this));
  for (size_t byte = 0; byte < write.undefined.size(); ++byte)
    storage->defined.set(bytes.begin + byte, write.undefined[byte]);
}

Write& History::insert_after(uint32_t rank) {
  Write& write = writes.emplace_back();
  write.serial = writes.size() - 1;
  order.insert(order.begin() + rank + 1, &write);
  for (uint32_t later = rank + 1; later < order.size(); ++later) order[later]->rank = later;
  return write;
}

Histories::~Histories() {
  for (const auto& [offset, history] : by_offset_) {
    history->retired = true;
    history->storage = nullptr;
  }
}

std::vector<std::shared_ptr<History>> Histories::overlapping(Span bytes) const {
  std::vector<std::shared_ptr<History>> found;
  for (auto end = by_offset_.lower_bound(bytes.end); end != by_offset_.begin(); --end) {
    const std::shared_ptr<History>& history = std::prev(end)->second;
    if (history->bytes.end <= bytes.begin) break;
    found.push_back(history);
  }
  return found;
}

// What is left of its bytes keeps its past.
void Histories::retire(const std::shared_ptr<History>& old, Span taken, bool changes) {
  old->retired = true;
  old->was_changed = changes;
  by_offset_.erase(old->bytes.begin);
  for (const Span rest : {Span{old->bytes.begin, taken.begin}, Span{taken.end, old->bytes.end}}) {
    if (rest.begin < rest.end)
      hand_down(*old, *(by_offset_[rest.begin] = std::make_shared<History>(*old->storage, rest, PoolKind{})));
  }
  old->storage = nullptr;
}

const std::shared_ptr<History>& Histories::for_use(Storage& storage, Span bytes, PoolKind kind) {
  if (const auto found = by_offset_.find(bytes.begin); found != by_offset_.end()) {
    const History& known = *found->second;
    // The host writes unseen.
    const bool is_current = kind.apply != nullptr || known.is_in_memory(known.latest().value);
    if (known.bytes.end == bytes.end && known.kind == kind && is_current) return found->second;
  }
  auto history = std::make_shared<History>(storage, bytes, kind);
  for (const std::shared_ptr<History>& old : overlapping(bytes)) {
    hand_down(*old, *history);
    retire(old, bytes, !old->is_in_memory(old->latest().value));
  }
  return by_offset_[bytes.begin] = std::move(history);
}

void Histories::overwrite(Span bytes, bool changes) {
  for (const std::shared_ptr<History>& old : overlapping(bytes)) retire(old, bytes, changes);
}

}  // namespace simtcheck::sim::prove
