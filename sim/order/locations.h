// The recent stores to a region's atomic locations, and what each one releases.
#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <unordered_set>
#include <vector>

#include "sim/order/block_order.h"
#include "sim/order/span.h"

namespace simtcheck::sim::order {

// Counts the stores of a run.
using Position = uint64_t;

// What one lane of a read-modify-write does to a value of up to eight bytes.
struct Update {
  __extension__ using Value = unsigned __int128;
  Value (*apply)(Value old, Value operand, Value swap) = nullptr;
  uint64_t operand = 0;
  uint64_t swap = 0;
};

struct Store {
  static constexpr size_t kLongest = 16;

  std::array<std::byte, kLongest> value{};
  Position position = 0;
  Position sequence = 0;  // Where its release sequence starts: the last store that was not an update.
  View to_system;         // The sequence's, so far.
  View news;
  const Site* site = nullptr;  // Null for the value that was there at first.
  BlockId block = 0;
  Scope released_to = Scope::system;
  bool has_reader = false;
  bool has_follower = false;     // An update read it, and was overwritten before anyone saw the result.
  Update blind;                  // Set if it is an update whose result is unused, so that it can be made again.
  std::vector<Stamp> witnesses;  // Its writer and readers. What comes after one cannot read an older store.
};

class AtomicLocation {
 public:
  using Domains = std::unordered_set<Domain>;

  int64_t size = 0;
  bool mixed = false;         // Accesses of several shapes have met here. It keeps one store, and no value.
  std::vector<Store> stores;  // Oldest first. Never empty.

  void keep_latest(size_t count);
  void add_witness(size_t index, const Stamp& stamp);  // It may drop the stores before that one.
  // Forgets all but the value, as after a plain store.
  void restart(const std::byte* value, Position position);
  void absorb(const AtomicLocation& other);

  // What is released within one block, cluster or device is kept apart, by its domain.
  View released_in(Domain domain, const Store& store) const;
  void release_in(Domain domain, const View& view, const Domains& running);
  bool releases_anything(const Domains& running) const;

 private:
  struct NarrowRelease {
    Domain domain;
    Position position;
    View view;  // With the domain's earlier releases in the same sequence.
  };
  using NarrowReleases = std::vector<NarrowRelease>;

  NarrowReleases::const_iterator after(Domain domain, Position position) const;

  NarrowReleases narrow_releases_;  // By domain, then position.
};

class Locations {
 public:
  Locations() = default;
  Locations(const Locations&) = delete;
  Locations& operator=(const Locations&) = delete;

  bool empty() const { return by_offset_.empty(); }
  BlockId newest() const { return newest_; }

  // The location that has these bytes, if any does. It grows to hold all that they overlap.
  AtomicLocation* find(Span bytes, BlockId horizon);
  AtomicLocation& create(Span bytes, const std::byte* value, Position position);
  void note_writer(BlockId block) { newest_ = std::max(newest_, block); }
  void clear();
  // When there are many, drops those that release nothing and have not been written lately. Loads of them are fresh.
  void thin_out(Position now, BlockId first_live_block, const AtomicLocation::Domains& running);

 private:
  static constexpr size_t kFewest = 1 << 15;

  using Map = std::map<int64_t, AtomicLocation>;

  Map::iterator first_from(int64_t offset);
  AtomicLocation* unite(Span bytes, BlockId horizon);

  Map by_offset_;
  Map::iterator finger_ = by_offset_.end();  // The last result of `first_from`.
  BlockId newest_ = 0;
  size_t limit_ = kFewest;
  Position thinned_at_ = 0;
};

}  // namespace simtcheck::sim::order
