// The execution graph of one run: every strong access, which write each read sees, and the order of writes.
//
// Rule: PTX's coherence, atomicity, causality and order of fence.sc, thread by thread, with no history forgotten.
// Departure: an event is added only after the write that it reads, so there is no load buffering. An update whose
// result is unused is the exception: a GPU does not wait for one, so a write that it led to may still land before it.
#pragma once

#include "sim/order/ordering.h"
#include "sim/prove/decisions.h"
#include "sim/prove/fence_order.h"

namespace simtcheck::sim::prove {

// One thread's strong access, before it is made.
struct Request {
  Thread thread;
  const Site& site;
  std::shared_ptr<History> history;
  View causes;           // Its thread's. See Event::name.
  order::Update update;  // It has no function if it is too wide, and then always writes.
  bool is_swap = false;
  uint32_t first_serial = 0;  // It has passed up the writes before this one.

  bool reads() const { return site.effect != Effect::write; }
  bool writes_after(const Write& source) const;
};

class Graph final : public order::OtherModel {
 public:
  explicit Graph(Decisions& decisions) : decisions_(decisions) {}

  // The ranks of the writes that it may read or come straight after, latest first.
  std::vector<uint32_t> options(const Request& request);
  // `run` carries out the instruction. `causes` are its thread's, and come to include the event and its source's.
  Event& add(const Request& request, uint32_t rank, Stamp name, View& causes, const std::function<void()>& run);
  static void remove(Event& read);

  // The same for updates that are pooled.
  void pool(PoolKind kind, const std::function<void()>& run);

  void place(WarpAccess& access, BlockOrder& block) override;
  void fence(BlockOrder& block, const order::Group& group, const Site& site) override;
  void clear();

  // The work of a run grows with the square of its events.
  bool is_too_large() const;

  // Told of each history that an access is about to join.
  std::function<void(const Thread&, const History&, const Site&)> before_use;
  const Site* too_wide_to_redo = nullptr;  // An update that a write could have landed before.
  bool has_news = false;                   // Some running kernel has volatile data.

 private:
  struct Placing {
    const Request& request;
    Event& event;
    uint32_t rank;
  };

  bool may_overtake(const Request& request, uint32_t rank);
  static void redo_updates_after(History& history, const Write& write);
  void place_event(WarpAccess& access);
  void place_pooled(WarpAccess& access, BlockOrder& block);
  void offer_waits(const Request& request, const Event& event, std::span<const Event* const> unordered,
                   const View& before, const View& after);

  Decisions& decisions_;
  std::deque<Event> events_;
  FenceOrder fences_;
  std::optional<Placing> placing_;
  PoolKind pooling_;
  uint64_t work_ = 0;
};

}  // namespace simtcheck::sim::prove
