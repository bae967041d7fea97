#include "sim/host/page_traps.h"

#include <atomic>
#include <cerrno>
#include <mutex>
#include <utility>

#include "sim/host/process.h"
#include "sim/memory/address_map.h"

namespace simtcheck::sim::host {
namespace {

// The C library's functions are handed no state. It is set once the process shares memory with the device.
std::atomic<PageTraps*> in_use = nullptr;

// The pages that one instruction has been let into.
struct Step {
  uint64_t openings = 0;
  std::vector<Pages> pages;
  std::vector<AccessLog::Snapshot> written;
};
thread_local Step* step = nullptr;
thread_local uint64_t retried_in = 0;

}  // namespace

void PageTraps::begin_call(bool host_is_silent) {
  host_is_silent_ = host_is_silent;
  flush();
}

void PageTraps::end_call() {
  if (!process_.host_shares_memory() || !process_.run.has_started()) return;
  in_use = this;
  flush();
  next_ = process_.system().next_operation();
  if (!is_needed()) return lift();
  if (!is_armed_ || is_stale_) arm();
}

void PageTraps::forget() {
  lift();
  log_.clear();
  steps_left_ = kMostSteps;
  closings_left_ = kMostClosings;
}

bool PageTraps::is_needed() const {
  Run& run = process_.run;
  return run.options().checks && !run.is_exiting() && run.sticky_error() == Error::none &&
         !run.system().host_is_after(run.system().clock());
}

void PageTraps::arm() {
  constexpr uint64_t kStepsForEach = 16;
  constexpr uint64_t kClosingsForEach = 64;
  if (!handle_faults(*this)) return;
  if (!std::exchange(has_been_armed_, true)) {
    can_step_ = can_step();
    process_.system().before_running([this] { lift(); });
  }
  steps_left_ = std::min(steps_left_ + kStepsForEach, kMostSteps);
  closings_left_ = std::min(closings_left_ + kClosingsForEach, kMostClosings);
  shared_pages_.clear();
  const std::vector<AllocationInfo> all = process_.system().host_visible_memory();
  for (auto newest = all.rbegin(); newest != all.rend() && closings_left_ != 0; ++newest) close(*newest);
  is_armed_ = true;
  is_stale_ = false;
}

void PageTraps::close(const AllocationInfo& allocation) {
  const auto [address, size, type, is_variable] = allocation;
  Pages pages = Pages::round(address, size);
  if (type == MemoryType::registered) {
    const auto note = process_.allocations.find(address);
    if (note == process_.allocations.end() || note->second.registered->is_dead()) return;
    pages = Pages::within(address, size);
    shared_pages_.emplace_back(address, std::min(pages.begin - address, size), HostSite::none);
    if (pages.end < address + size) shared_pages_.emplace_back(pages.end, address + size - pages.end, HostSite::none);
  }
  if (lent_.contains(address) || !closed_.emplace(address, pages).second) return;
  --closings_left_;
  pages.close();
}

void PageTraps::lift() {
  if (!is_armed_) return;
  flush();
  for (const auto& [address, pages] : std::exchange(closed_, {})) pages.open();
  shared_pages_.clear();
  is_armed_ = false;
  ++openings_;
}

void PageTraps::flush() {
  for (const AccessLog::Snapshot& page : std::exchange(open_pages_, {})) log_.add_changes(page, next_);
  for (AccessLog::Snapshot& part : shared_pages_) {
    AccessLog::Snapshot now(part.address, part.bytes.size(), HostSite::none);
    if (now.bytes == part.bytes) continue;
    part.site = process_.run.sites().capture();  // The call after the write is the nearest line that is known.
    log_.add_changes(part, next_);
    part = std::move(now);
  }
  for (const uint64_t address : std::exchange(breached_, {})) {
    if (const auto found = closed_.find(address); found != closed_.end()) found->second.close();
  }
  if (!log_.empty()) log_.flush(process_.system(), host_is_silent_);
}

FaultHandler::Next PageTraps::on_fault(const PageFault& fault) {
  constexpr size_t kMostSnapshots = 4096;
  const std::lock_guard lock(process_.waiting.mutex());
  const auto after = closed_.upper_bound(fault.address);
  if (after == closed_.begin() || !std::prev(after)->second.holds(fault.address)) {
    // Another thread may have opened the page meanwhile.
    return std::exchange(retried_in, openings_) == openings_ ? Next::not_ours : Next::go_on;
  }
  const Pages page = Pages::round(fault.address, 1);
  const bool steps = can_step_ && steps_left_ != 0;
  if (!page.allow(fault.writes ? PROT_READ | PROT_WRITE : PROT_READ)) return Next::not_ours;
  const HostSite site = process_.run.sites().capture();
  log_.add({.address = fault.address, .size = 1, .writes = fault.writes, .site = site}, next_);
  if (!steps) {
    breached_.insert(std::prev(after)->first);
    if (fault.writes && open_pages_.size() < kMostSnapshots) open_pages_.emplace_back(page.begin, Pages::kSize, site);
    return Next::go_on;
  }
  constexpr uint64_t kWidestStore = 64;
  --steps_left_;
  if (step == nullptr) step = new Step{openings_};
  step->pages.push_back(page);
  if (fault.writes) step->written.emplace_back(fault.address, std::min(kWidestStore, page.end - fault.address), site);
  return Next::step;
}

bool PageTraps::on_step() {
  if (step == nullptr) return false;
  const std::unique_ptr<Step> done(std::exchange(step, nullptr));
  const std::lock_guard lock(process_.waiting.mutex());
  if (done->openings != openings_) return true;
  for (const AccessLog::Snapshot& before : done->written) log_.add_changes(before, next_);
  for (const Pages& page : done->pages) page.close();
  return true;
}

bool PageTraps::Loan::may_be_needed() { return in_use != nullptr; }

PageTraps::Loan::Loan(uint64_t address, uint64_t size, bool writes) {
  PageTraps* const traps = in_use;
  if (traps == nullptr) return;
  if ((address < kManagedVariablesBegin || address >= kHostVisibleEnd) && !HostPointer::is_registered(address)) return;
  Process& process = traps->process_;
  const std::lock_guard lock(process.waiting.mutex());
  const std::optional<AllocationInfo> allocation = process.system().find_allocation(address);
  if (!allocation) return;
  traps_ = traps;
  allocation_ = *traps->lent_.insert(allocation->address);
  if (!traps->is_armed_) return;
  if (const auto closed = traps->closed_.extract(allocation_)) {
    closed.mapped().open();
    ++traps->openings_;
  }
  size = std::min(size, allocation->address + allocation->size - address);
  if (size != 0)
    traps->log_.add({.address = address, .size = size, .writes = writes, .site = process.run.sites().capture()},
                    traps->next_);
}

PageTraps::Loan::~Loan() {
  if (traps_ == nullptr) return;
  const int error = errno;
  const std::lock_guard lock(traps_->process_.waiting.mutex());
  traps_->lent_.erase(traps_->lent_.find(allocation_));
  traps_->is_stale_ = true;
  if (traps_->is_armed_ && traps_->steps_left_ != 0) {
    --traps_->steps_left_;
    if (const auto allocation = traps_->process_.system().find_allocation(allocation_);
        allocation && allocation->type != MemoryType::registered && traps_->closings_left_ != 0)
      traps_->close(*allocation);
  }
  errno = error;
}

}  // namespace simtcheck::sim::host
