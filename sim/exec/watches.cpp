#include "sim/exec/watches.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "sim/exec/block.h"

namespace simtcheck::sim {
namespace {

constexpr uint64_t kLineSize = 128;

struct Watch {
  Watcher* watcher;
  uint64_t generation;
  uint32_t words;

  bool lapsed() const { return watcher->warp == nullptr || generation < watcher->valid_from; }
};

struct WatchedLines final : Attachment {
  std::unordered_map<uint64_t, std::vector<Watch>> by_line;
};

uint32_t words_of(uint64_t line, uint64_t offset, uint64_t size) {
  const uint64_t first = std::max(offset, line * kLineSize) % kLineSize / 4;
  const uint64_t last = (std::min(offset + size, (line + 1) * kLineSize) - 1) % kLineSize / 4;
  return (kAllLanes >> (31 - last)) & (kAllLanes << first);
}

}  // namespace

Watches::Watches(Scheduler& scheduler, const Schedule& schedule)
    : scheduler_(scheduler), thins_crowds_(schedule.version >= 3 && schedule.policy != Policy::directed) {}

Watcher& Watches::enrol(Warp& warp) {
  if (spare_.empty()) spare_.push_back(&watchers_.emplace_back());
  Watcher& watcher = *spare_.back();
  spare_.pop_back();
  watcher.warp = &warp;
  return watcher;
}

void Watches::dismiss(Watcher& watcher) {
  watcher.warp = nullptr;
  watcher.valid_from = ++watcher.generation;
  spare_.push_back(&watcher);
}

void Watches::dismiss_all() {
  for (Watcher& watcher : watchers_) watcher.warp = nullptr;
}

void Watches::add(Watcher& watcher, Storage& storage, uint64_t offset, uint64_t size) {
  if (storage.host_visible()) host_watched_.insert(storage.address);
  for (uint64_t line = offset / kLineSize; line * kLineSize < offset + size; ++line) {
    std::vector<Watch>& watches = attached<WatchedLines>(storage.watches).by_line[line];
    // A warp that has just been here is near the end of the list.
    const auto recent = watches.end() - static_cast<ptrdiff_t>(std::min<size_t>(watches.size(), 2));
    auto own =
        std::find_if(recent, watches.end(), [&](const Watch& old) { return old.watcher == &watcher && !old.lapsed(); });
    if (own == watches.end()) {
      if (watches.size() == watches.capacity()) std::erase_if(watches, [](const Watch& old) { return old.lapsed(); });
      if (2 * watches.size() > watches.capacity()) watches.reserve(2 * watches.size());
      own = watches.insert(watches.end(), {&watcher, watcher.generation, 0});
    }
    own->words |= words_of(line, offset, size);
  }
}

void Watches::wake(Warp& warp) {
  const bool was_parked = warp.lanes_in(Path::State::parked) != 0;
  warp.change_state(Path::State::parked, Path::State::ready);
  warp.disarm_probe();
  if (was_parked) woken_.push_back(&warp);
  // Others may have parked for the whole block.
  for (const int idler : EachLane{std::exchange(warp.block->idlers, 0)}) wake(warp.block->warps[idler]);
}

// If each release of a lock had all its waiters look again at once, N of them would cost N squared. So of a crowd, all
// but those that have waited longest look only when there is nothing better to do.
void Watches::queue_woken() {
  constexpr size_t kCrowd = 32;
  const size_t at_once = thins_crowds_ ? std::min(kCrowd, woken_.size()) : woken_.size();
  if (at_once < woken_.size())
    std::ranges::stable_sort(woken_, {}, [](const Warp* warp) { return warp->probe.waiting_since; });
  for (Warp* warp : std::span(woken_).first(at_once)) scheduler_.make_ready(*warp);
  for (Warp* warp : std::span(woken_).subspan(at_once)) scheduler_.make_ready_later(*warp, warp->probe.waiting_since);
  woken_.clear();
}

void Watches::wake_for_host(const GlobalMemory& memory) {
  for (const uint64_t address : std::exchange(host_watched_, {})) {
    if (Storage* storage = memory.find(address)) wake(*storage, 0, storage->size);
  }
}

void Watches::wake(Storage& storage, uint64_t offset, uint64_t size) {
  if (!storage.watches || size == 0) return;
  auto& by_line = attached<WatchedLines>(storage.watches).by_line;
  for (uint64_t line = offset / kLineSize; line * kLineSize < offset + size && !by_line.empty(); ++line) {
    const auto found = by_line.find(line);
    if (found == by_line.end()) continue;
    const uint32_t changed = words_of(line, offset, size);
    std::erase_if(found->second, [&](const Watch& watch) {
      if (!watch.lapsed() && (watch.words & changed) != 0) wake(*watch.watcher->warp);
      return watch.lapsed();
    });
    if (found->second.empty()) by_line.erase(found);
  }
  if (by_line.empty()) storage.watches.reset();
  queue_woken();
}

}  // namespace simtcheck::sim
