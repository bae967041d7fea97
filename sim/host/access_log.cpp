#include "sim/host/access_log.h"

#include <sys/uio.h>
#include <unistd.h>

#include <utility>

#include "sim/host/handles.h"

namespace simtcheck::sim::host {

AccessLog::Snapshot::Snapshot(uint64_t address, uint64_t size, HostSite site)
    : address(address), site(site), bytes(size) {
  const iovec to{bytes.data(), size};
  const iovec from{pointer_to(address), size};
  if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != static_cast<ssize_t>(size)) bytes.clear();
}

void AccessLog::add(const HostAccess& access, uint32_t next) {
  if (!access.writes && access.size == 1 && ++reads_[access.address] > 1) return;
  if (!entries_.empty() && (access.writes || access.size > 1)) {
    HostAccess& last = entries_.back().access;
    if (last.address + last.size == access.address && last.site == access.site && last.writes == access.writes &&
        entries_.back().next == next) {
      last.size += access.size;
      return;
    }
  }
  entries_.push_back({access, next});
}

void AccessLog::add_changes(const Snapshot& before, uint32_t next) {
  const Snapshot now(before.address, before.bytes.size(), before.site);
  if (now.bytes.empty() || now.bytes == before.bytes) return;
  constexpr size_t kLongestGap = 3;  // A store of a word may leave three of its bytes as they were.
  const size_t size = now.bytes.size();
  for (size_t begin = 0; begin < size; ++begin) {
    if (now.bytes[begin] == before.bytes[begin]) continue;
    size_t last = begin;
    for (size_t i = begin + 1; i < size && i <= last + kLongestGap + 1; ++i)
      last = now.bytes[i] != before.bytes[i] ? i : last;
    add({.address = now.address + begin, .size = last + 1 - begin, .writes = true, .site = now.site}, next);
    begin = last;
  }
}

void AccessLog::flush(System& system, bool host_is_silent) {
  for (const auto& [address, count] : std::exchange(reads_, {}))
    if (host_is_silent && count > 1) polled_.insert(address);
  for (auto [access, next] : std::exchange(entries_, {})) {
    access.polls = !access.writes && polled_.contains(access.address);
    system.host_accessed(access, next);
  }
}

void AccessLog::clear() { *this = {}; }

}  // namespace simtcheck::sim::host
