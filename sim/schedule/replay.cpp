// Makes the choices of a list, and no others.
#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "sim/schedule/strategy.h"

namespace simtcheck::sim {
namespace {

class Replay final : public Strategy {
 public:
  explicit Replay(const std::vector<Choice>& choices) {
    for (const Choice& choice : choices) forced_[key({choice.at, choice.step}, choice.type)] = {choice};
  }

  // Once other choices are dropped, the warp to switch to may not have started yet, or a block to start already has.
  size_t pick(const Crossroads& at) override {
    Forced* forced = find(at.last, Choice::Type::switch_to);
    if (forced == nullptr) return at.serial;
    const WarpName& to = forced->choice.to;
    std::optional<size_t> found;
    for (size_t index = 0; index < at.ready.size(); ++index) {
      const Task& task = at.ready[index];
      if (task.name.operation != to.operation) continue;
      const bool stands_in =
          task.is_warp() ? task.name.block == to.block && to.warp == Task::kNotAWarp : task.name.block <= to.block;
      if (task.name == to || (stands_in && !found)) found = index;
    }
    forced->used = found.has_value();
    return found.value_or(at.serial);
  }

  uint32_t quantum(const Task& warp, bool is_new) override {
    constexpr uint64_t kUnbounded = std::numeric_limits<uint32_t>::max();
    const auto next = forced_.lower_bound(key({warp.name, warp.steps + (is_new ? 0 : 1)}, Choice::Type{}));
    if (next == forced_.end() || next->second.choice.at != warp.name) return kUnbounded;
    return std::min(kUnbounded, next->second.choice.step - warp.steps);
  }

  std::optional<LaneMask> split(const Moment& at, LaneMask /*running*/) override {
    const Choice* choice = use(at, Choice::Type::split);
    return choice != nullptr ? std::optional(choice->lanes) : std::nullopt;
  }

  uint32_t stale_age(const Moment& at, uint32_t /*allowed*/) override {
    const Choice* choice = use(at, Choice::Type::stale_load);
    return choice != nullptr ? choice->age : 0;
  }

  uint32_t earlier_place(const Moment& at, uint32_t /*places*/) override {
    const Choice* choice = use(at, Choice::Type::early_store);
    return choice != nullptr ? choice->age : 0;
  }

  void summarise(Outcome& outcome) const override {
    outcome.unused_forced_choices =
        std::ranges::count_if(forced_, [](const auto& entry) { return !entry.second.used; });
  }

 private:
  using Key = std::tuple<uint32_t, uint64_t, uint32_t, uint64_t, Choice::Type>;
  struct Forced {
    Choice choice;
    bool used = false;
  };

  static Key key(const Moment& at, Choice::Type type) {
    return {at.warp.operation, at.warp.block, at.warp.warp, at.step, type};
  }

  Forced* find(const Moment& at, Choice::Type type) {
    const auto found = forced_.find(key(at, type));
    return found == forced_.end() ? nullptr : &found->second;
  }

  const Choice* use(const Moment& at, Choice::Type type) {
    Forced* forced = find(at, type);
    if (forced == nullptr) return nullptr;
    forced->used = true;
    return &forced->choice;
  }

  std::map<Key, Forced> forced_;
};

}  // namespace

std::unique_ptr<Strategy> make_replay(const std::vector<Choice>& choices) { return std::make_unique<Replay>(choices); }

}  // namespace simtcheck::sim
