// The race rule of docs/reference/races.md with a flat vector clock for each thread and a full list of accesses for
// each byte. It shares no code with the fast checker. Strong accesses must be 4 bytes wide, and strong stores must not
// repeat old values. Volatile words must be signals.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "sim/base/events.h"
#include "sim/memory/region.h"

namespace simtcheck::sim {

class ReferenceChecker {
 public:
  // The `source.line` or `host` of each earlier access that a later one has raced with.
  std::set<uint32_t> rivals;
  // The same for strong stores that this very instruction overwrites. A report is right, but not required.
  std::set<uint32_t> optional_rivals;
  // The same for races that no order can make a difference to, so far.
  std::set<uint32_t> noted;
  // A read of shared bytes on which two stores clashed must be a finding, unless a store after both came between.
  bool reads_a_clash = false;
  bool reads_where_one_was = false;
  bool saw_forbidden_load = false;

  void on(const OperationStarted& event);
  void on(const OperationEnded& event);
  void on(const RangeAccess& event);
  void on(const BlockStarted& event);
  void on(const Exited& event);
  void on(const WarpSynced& event);
  void on(const BarrierSignalled& event);
  void on(const BarrierCompleted& event);
  void on(const CopiesCommitted& event);
  void on(const CopiesAwaited& event);
  void on(const Fenced& event);
  void on(const MbarrierUsed& event);
  // A strong load's `values` are what the ordering let it see.
  void on(const WarpAccess& access);

 private:
  struct Event {
    uint32_t actor = 0;
    uint32_t time = 0;
  };
  struct Clock {
    std::vector<uint32_t> times;  // By actor.

    void join(const Clock& other);
    void join(Event event);
    bool after(Event event) const { return event.actor < times.size() && times[event.actor] >= event.time; }
  };
  // One clock for threads of the same block, and one for the rest.
  struct Scoped {
    Clock block;
    Clock device;

    void join(const Scoped& other, bool device_scope = true);
  };
  struct Knowledge {
    Clock known;
    Scoped pending;
    Scoped fenced;

    void join(const Knowledge& other);
  };
  using Place = std::tuple<const Region*, uint32_t, uint64_t>;  // The region, the block if it is shared, the offset.
  struct Thread : Knowledge {
    uint32_t actor = 0;
    uint32_t copier = 0;  // The actor of its async copies.
    uint32_t block = 0;
    uint32_t warp = 0;
    bool exited = false;
    Event last_copy;
    std::vector<Event> copy_groups;
    std::map<Place, Scoped> released_at;
    std::map<Place, Scoped> read_at;
  };
  struct Block {
    uint32_t number = 0;
    uint32_t operation = 0;
    std::map<uint32_t, Thread> threads;
    std::map<uint32_t, Knowledge> barriers;
    std::map<uint64_t, Knowledge> arrived;
    std::map<uint64_t, Knowledge> completed;
  };
  struct Operation {
    StreamOperation info;
    Clock clock;
  };
  struct Access {
    Event event;
    uint32_t label = 0;
    bool writes = false;
    const Site* strong = nullptr;
    uint32_t block = 0;
    uint32_t warp = 0;
    std::vector<Event> observers;
    uint32_t overwritten_by = 0;  // A label.
    bool is_store = false;        // By a thread, and no update.
    bool repeats = false;         // It stores what memory held.
  };
  struct Store {
    uint32_t value = 0;
    Clock device;
    std::map<uint32_t, Clock> by_block;
    std::vector<Event> witnesses;
  };

  static bool conflict(const Access& a, const Access& b, bool shared);
  std::vector<Thread*> threads_of(const Threads& threads);
  static void meet(const std::vector<Thread*>& threads, Knowledge all);
  Event next(uint32_t actor);
  void follow_clash(const Place& place, const Access& access, const Clock& known);
  void judge(const Place& place, const Access& old, const Access& access);
  void touch(Place place, uint64_t size, const Access& access, const Clock& known);
  void access_lane(const WarpAccess& access, int lane, Thread& thread, std::vector<std::byte>& memory);
  bool load(Thread& thread, const Site& site, const Place& place, uint32_t value, Event event);
  void store(Thread& thread, const Site& site, const Place& place, uint32_t value, Event event);

  uint32_t actors_ = 1;
  uint32_t now_ = 0;
  std::map<uint32_t, Operation> operations_;
  std::map<const BlockIdentity*, Block> blocks_;
  std::map<Place, std::vector<Access>> accesses_;
  std::map<Place, std::vector<Store>> stores_;
  std::map<Place, std::vector<Event>> clashes_;  // Empty once a store has ended one.
};

}  // namespace simtcheck::sim
