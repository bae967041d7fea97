// All that one run has done to one atomic location.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <deque>
#include <map>
#include <optional>

#include "sim/memory/storage.h"
#include "sim/order/block_order.h"
#include "sim/order/locations.h"
#include "sim/order/span.h"

namespace simtcheck::sim::prove {

using order::BlockOrder;
using order::Span;
using order::View;

struct Thread {
  BlockOrder& block;
  uint32_t warp;
  int lane;

  // Whether all of the stamp's lanes happen before it.
  bool follows(const Stamp& stamp) const;
  Stamp now() const { return {block.id(), block.now(), lane_bit(lane), static_cast<Agent>(warp)}; }
};

// Which threads an access or a fence is morally strong with.
struct Reach {
  Reach(const BlockOrder& block, Scope widest);
  bool meets(const Reach& other) const;

  Scope scope;
  std::array<order::Domain, kScopes> domains{};
};

using Bytes = std::array<std::byte, 32>;
using Fences = boost::dynamic_bitset<>;  // By their numbers in the FenceOrder.

// What a store's release sequence hands to its readers.
class Published {
 public:
  void add(const Published& other);
  void add(const BlockOrder& writer, const order::Release& release);
  order::Release to(const BlockOrder& reader) const;

 private:
  std::map<order::Domain, View> views_;  // The system is domain 0.
};

struct Event;

struct Write {
  Bytes value{};
  std::vector<ByteState> undefined;  // Empty if every byte is defined.
  uint32_t rank = 0;                 // In coherence order.
  uint32_t serial = 0;               // In the order that the run gave them their values.
  Event* author = nullptr;           // Null for the value that was there at first.
  bool is_update = false;            // Nothing may come between it and the write before it.
  Scope released_to = Scope::system;
  Published published;
  Published own;  // Less what an update passes on.
  View news;      // See BlockOrder::news.
  View causes;    // See Event::name.
};

class History;

struct Event {
  const Site* site;
  Stamp stamp;
  Reach reach;
  // Its thread's number and its own. A view that covers this has it among its causes, by program order, by waits and
  // by values read, whether or not they order memory.
  Stamp name;
  std::shared_ptr<History> history;
  Write* source = nullptr;
  Write* written = nullptr;
  std::optional<uint32_t> decision;  // If it could have waited for a later write.
  order::Update update;
  Fences fences_before;
  Fences fences_after;

  // A read lies between its source and the next write.
  uint32_t position() const { return written != nullptr ? 2 * written->rank : 2 * source->rank + 1; }
};

// Accesses that are remembered only so that later ones can be shown to come after them.
class Frontier {
 public:
  void add(const Stamp& stamp);
  void add_site(const Site* site);
  bool precedes(const Thread& thread) const;
  const std::vector<Stamp>& stamps() const { return stamps_; }
  const std::vector<const Site*>& pooled_sites() const { return sites_; }

 private:
  std::vector<Stamp> stamps_;
  std::vector<const Site*> sites_;
  BlockId newest_ = 0;
};

// Updates of one kind commute. They are pooled: they run as they come, and are no events.
struct PoolKind {
  order::Update::Value (*apply)(order::Update::Value, order::Update::Value, order::Update::Value) = nullptr;
  order::Domain domain = 0;  // Within which they are atomic.

  bool operator==(const PoolKind&) const = default;
};

// It lasts while its bytes are used in one way: by events, or by one kind of pooled update.
class History {
 public:
  History(Storage& storage, Span bytes, PoolKind kind);

  size_t size() const { return bytes.end - bytes.begin; }
  Write& latest() const { return *order.back(); }
  bool is_in_memory(const Bytes& value) const;
  void read_memory(Write& write) const;
  void write_memory(const Write& write) const;
  Write& insert_after(uint32_t rank);

  Storage* storage;  // Null once it is freed.
  const Span bytes;
  const PoolKind kind;
  bool retired = false;
  bool was_changed = false;  // It was retired by a change to its bytes.
  bool has_narrow_scopes = false;
  std::deque<Write> writes;  // In the order that the run made them.
  std::vector<Write*> order;
  std::vector<Event*> events;
  Frontier pool;
  Frontier past;  // What its bytes were used for before.
};

// The histories in one storage. It is kept in `Region::stores`.
class Histories final : public Attachment {
 public:
  Histories() = default;
  Histories(const Histories&) = delete;
  ~Histories() override;

  static Histories& of(Storage& storage) { return attached<Histories>(storage.stores); }

  std::vector<std::shared_ptr<History>> overlapping(Span bytes) const;
  // The history for such a use of the bytes. It takes the place of those that were for another.
  const std::shared_ptr<History>& for_use(Storage& storage, Span bytes, PoolKind kind);
  // For a plain write that comes after all of them.
  void overwrite(Span bytes, bool changes);

 private:
  void retire(const std::shared_ptr<History>& old, Span taken, bool changes);

  std::map<int64_t, std::shared_ptr<History>> by_offset_;
};

}  // namespace simtcheck::sim::prove
