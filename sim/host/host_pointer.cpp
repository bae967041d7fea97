#include "sim/host/host_pointer.h"

#include <malloc.h>
#include <unwind.h>

#include <map>
#include <mutex>

#include "sim/host/pages.h"

namespace simtcheck::sim::host {
namespace {

// free() is handed no state. The mutex is recursive because the map itself frees.
std::atomic<size_t> kept_count = 0;
std::recursive_mutex kept_mutex;
std::multimap<uint64_t, HostPointer*> kept;

}  // namespace

HostPointer::HostPointer(uint64_t address, uint64_t registered_size)
    : address_(address), registered_size_(registered_size), frame_(frame_reaching(address)) {
  if (frame_ && address < frame_->begin) frame_.reset();
  const std::lock_guard lock(kept_mutex);
  kept.emplace(address, this);
  ++kept_count;
}

HostPointer::~HostPointer() {
  const std::lock_guard lock(kept_mutex);
  auto entry = kept.lower_bound(address_);
  while (entry->second != this) ++entry;
  kept.erase(entry);
  --kept_count;
}

void HostPointer::on_free(void* block) {
  if (kept_count == 0 || block == nullptr) return;
  const auto begin = reinterpret_cast<uint64_t>(block);
  const uint64_t end = begin + malloc_usable_size(block);
  const std::lock_guard lock(kept_mutex);
  for (auto entry = kept.lower_bound(begin); entry != kept.end() && entry->first < end; ++entry) {
    HostPointer& pointer = *entry->second;
    if (!pointer.freed_.exchange(true)) Pages::within(pointer.address_, pointer.registered_size_).open();
  }
}

bool HostPointer::is_registered(uint64_t address) {
  if (kept_count == 0) return false;
  const std::lock_guard lock(kept_mutex);
  for (auto entry = std::make_reverse_iterator(kept.upper_bound(address)); entry != kept.rend(); ++entry)
    if (entry->second->registered_size_ != 0) return address - entry->first < entry->second->registered_size_;
  return false;
}

// The unwinder gives each function's stack pointer, which is where the frame that it called ends.
std::optional<HostPointer::Frame> HostPointer::frame_reaching(uintptr_t address) {
  struct Search {
    uintptr_t address;
    Frame frame;
  } search{address};
  const auto visit = [](_Unwind_Context* caller, void* state) {
    auto& [wanted, frame] = *static_cast<Search*>(state);
    if (frame.begin != 0 && _Unwind_GetCFA(caller) > wanted) {
      frame.end = _Unwind_GetCFA(caller);
      frame.return_address = _Unwind_GetIP(caller);
      return _URC_END_OF_STACK;
    }
    frame = {.begin = _Unwind_GetCFA(caller), .function = _Unwind_GetRegionStart(caller)};
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &search);
  return search.frame.end != 0 ? std::optional(search.frame) : std::nullopt;
}

// The same function at the same depth has the same variables, whoever called it.
bool HostPointer::has_returned() const {
  constexpr uint64_t kDeepestStack = 8 << 20;  // Further off, the caller is on a fiber's stack.
  if (!frame_ || thread_ != std::this_thread::get_id()) return false;
  const std::optional<Frame> now = frame_reaching(address_);
  if (!now || now->begin > address_ + kDeepestStack) return false;
  return now->end != frame_->end ||
         (now->function != frame_->function && now->return_address != frame_->return_address);
}

}  // namespace simtcheck::sim::host
