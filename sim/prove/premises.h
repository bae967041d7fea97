// Checks what the search takes for granted. Where that fails, it has a finding, another way to search, or a doubt.
//
// - Plain accesses and copies are ordered with all the strong ones to their bytes. The race checker keeps only the
//   latest strong write.
// - Pooled updates are ordered with all other uses of their bytes.
// - Strong accesses of different sizes are ordered with each other.
// - The phases of a barrier that counts its threads are ordered, so the same warps meet in each.
#pragma once

#include "sim/prove/graph.h"

namespace simtcheck::sim::prove {

class Premises {
 public:
  Premises(Machine& machine, Decisions& decisions) : machine_(machine), decisions_(decisions) {}

  // Whether the instruction's updates are pooled. `open` makes that a decision, the first time that it runs.
  bool pools(const Context& context, const Step& step, const std::function<Decisions::Id()>& open);
  void check_use(const Thread& thread, const History& history, const Site& site);
  void doubt(std::string_view what, const SourceLine& source = {});
  const std::vector<Refusal>& doubts() const { return doubts_; }

  void on(const StepAccess& access);
  void on(const BulkAccess& access);
  void on(const RangeAccess& access);
  void on(const Fenced& event);
  void on(const CountedArrival& event);
  void on(const BarrierCompleted& event);
  void on(const BlockEnded& event);
  void on(const Combined& event);
  void on(const Undetermined& event);

 private:
  struct Pooling {
    Decisions::Id decision;
    bool is_ordered;
  };
  struct Phases {
    Frontier last;
    Frontier current;
  };
  struct BlockNotes {
    std::map<uint32_t, Phases> barriers;
    std::vector<const Site*> may_acquire;  // Pooled updates that came after a fence.
  };
  struct Other {
    Thread thread;
    const Site& site;
    Span bytes;
    const std::byte* stored;  // Null unless it is a plain store.
  };

  void order_updates(const std::vector<const Site*>& sites);
  void check_plain(Storage& storage, const Other& access);
  void check_events(const History& history, const Other& access);
  void report_race(const History& history, const Event& event, const Other& access);

  Machine& machine_;
  Decisions& decisions_;
  std::unordered_map<const Site*, Pooling> poolings_;
  std::unordered_map<const BlockIdentity*, BlockNotes> blocks_;
  std::vector<Refusal> doubts_;
};

}  // namespace simtcheck::sim::prove
