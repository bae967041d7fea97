// The decisions of one run: those that are forced, and the other ways that each could have gone.
#pragma once

#include <map>
#include <tuple>

#include "sim/exec/machine.h"

namespace simtcheck::sim::prove {

class Decisions {
 public:
  using Id = uint32_t;

  explicit Decisions(const Machine& machine);

  // `at` has the thread and its count of decisions. `source` must outlive the run.
  Id open(const Choice& at, const SourceLine& source, std::string_view kernel);
  // What is forced there, if anything. It counts as used only once it is followed.
  const Choice* wish(Id decision) const;
  void follow(Id decision, uint64_t time, std::string value = {});

  // A way that is known when the decision is made. The first run to get there tells of it.
  void offer(Id decision, Choice::Type type, uint32_t age);
  // A way that only what came after has shown to matter. Any run may be the one to see that.
  void offer_in_hindsight(Id decision, Choice::Type type);
  void withdraw(Id first, Id last);

  bool is_searching() const { return machine_.options.search; }
  // Ends a search's run, and takes back what was offered after `last_kept`.
  [[noreturn]] void abandon(Id last_kept = UINT32_MAX - 1);

  void summarise(Outcome& outcome) const;

 private:
  using Key = std::tuple<uint32_t, uint64_t, uint32_t, uint32_t, uint64_t>;
  struct Decision {
    Choice at;
    const SourceLine* source;
    std::string_view kernel;
  };

  static Key key(const Choice& at) { return {at.at.operation, at.at.block, at.at.warp, at.lanes, at.step}; }
  void force(const std::vector<Choice>& choices);
  void add_alternative(Id decision, Choice::Type type, uint32_t age);

  const Machine& machine_;
  std::map<Key, Choice> forced_;  // Those that have not been followed.
  std::optional<Id> last_forced_;
  std::vector<Decision> decisions_;
  std::map<std::tuple<Id, Choice::Type, uint32_t>, Alternative> alternatives_;
  std::vector<RecordedChoice> followed_;
  bool abandoned_ = false;
};

}  // namespace simtcheck::sim::prove
