#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace simtcheck::sim {

// For each stream, how many of its operations are over. It names only the streams that it knows of, since a program may
// have thousands that have nothing to do with each other.
class StreamClock {
 public:
  struct Entry {
    uint32_t stream;
    uint32_t count;
  };

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  bool empty() const { return entries_.empty(); }

  uint32_t& operator[](uint32_t stream) {
    const auto found = std::ranges::lower_bound(entries_, stream, {}, &Entry::stream);
    return (found != entries_.end() && found->stream == stream ? found : entries_.insert(found, {stream, 0}))->count;
  }

  friend uint32_t at(const StreamClock& clock, size_t stream) {
    const std::vector<Entry>& entries = clock.entries_;
    if (stream < entries.size() && entries[stream].stream == stream) return entries[stream].count;
    const auto found = std::ranges::lower_bound(entries, stream, {}, &Entry::stream);
    return found != entries.end() && found->stream == stream ? found->count : 0;
  }

  friend void join(StreamClock& clock, const StreamClock& other) {
    std::vector<Entry>& entries = clock.entries_;
    const auto known = std::ssize(entries);
    std::ptrdiff_t next = 0;
    for (const Entry& entry : other) {
      if (next < known && entries[next].stream < entry.stream)
        next = std::ranges::lower_bound(entries.begin() + next, entries.begin() + known, entry.stream, {},
                                        &Entry::stream) -
               entries.begin();
      if (next < known && entries[next].stream == entry.stream) {
        entries[next].count = std::max(entries[next].count, entry.count);
        ++next;
      } else if (entry.count != 0) {
        entries.push_back(entry);
      }
    }
    if (known != 0 && known != std::ssize(entries) && entries[known].stream < entries[known - 1].stream)
      std::ranges::inplace_merge(entries, entries.begin() + known, {}, &Entry::stream);
  }

  friend bool covers(const StreamClock& clock, const StreamClock& other) {
    return std::ranges::all_of(other, [&](const Entry& entry) { return entry.count <= at(clock, entry.stream); });
  }

  // Keeps what both have.
  friend void meet(StreamClock& clock, const StreamClock& other) {
    std::erase_if(clock.entries_, [&](const Entry& entry) { return at(other, entry.stream) == 0; });
    for (Entry& entry : clock.entries_) entry.count = std::min(entry.count, at(other, entry.stream));
  }

 private:
  std::vector<Entry> entries_;  // By stream.
};

}  // namespace simtcheck::sim
