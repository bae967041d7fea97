// The strategies that draw their choices from a seed.
#include <array>

#include "sim/schedule/dice.h"
#include "sim/schedule/strategy.h"

namespace simtcheck::sim {
namespace {

class Seeded : public Strategy {
 public:
  explicit Seeded(uint64_t seed) : dice_(seed), seed_(seed) {}

  // Comes after the draws of the policy's own constructor.
  void draw_habits(bool may_skip_plain) {
    constexpr std::array<uint32_t, 4> kStaleEighths = {0, 2, 4, 6};
    stale_eighths_ = kStaleEighths[dice_.below(kStaleEighths.size())];
    skips_plain_ = may_skip_plain && !dice_.one_in(4);
  }

  bool is_fair() const final { return false; }
  bool skips_plain_accesses() const final { return skips_plain_; }
  uint32_t quantum(const Task& /*warp*/, bool is_new) final { return is_new && dice_.one_in(2) ? 0 : turn_length(); }
  uint32_t stale_age(const Moment& /*at*/, uint32_t allowed) final {
    return dice_.below(8) < stale_eighths_ ? 1 + dice_.below(allowed - 1) : 0;
  }

  // It has dice of its own, so that a seed's other choices are those that it made before stores could move.
  uint32_t earlier_place(const Moment& /*at*/, uint32_t places) final {
    if (!store_dice_) {
      constexpr std::array<uint32_t, 4> kEarlyEighths = {0, 1, 3, 6};
      early_eighths_ = kEarlyEighths[store_dice_.emplace(~seed_ ^ salt_).below(kEarlyEighths.size())];
    }
    return store_dice_->below(8) < early_eighths_ ? 1 + store_dice_->below(places) : 0;
  }

  void start_afresh(uint32_t operation) override {
    salt_ = (uint64_t{operation} + 1) * 0x9e3779b97f4a7c15;
    dice_.reseed(seed_ ^ salt_);
    store_dice_.reset();
  }

 protected:
  Dice& dice() { return dice_; }
  virtual uint32_t turn_length() = 0;  // At least one.

 private:
  Dice dice_;
  uint64_t seed_;
  uint64_t salt_ = 0;
  std::optional<Dice> store_dice_;
  uint32_t early_eighths_ = 0;
  uint32_t stale_eighths_ = 0;  // The chance that a load which may be stale is.
  bool skips_plain_ = false;
};

// Every warp gets a short turn in order, and blocks start as soon as they can.
class RoundRobin final : public Seeded {
 public:
  explicit RoundRobin(uint64_t seed) : Seeded(seed), longest_turn_(1 + dice().below(3)) {}

  size_t pick(const Crossroads& at) override {
    const ReadyTasks& ready = at.ready;
    constexpr size_t kEnoughWarps = 256;  // More only spill the host's cache.
    return !ready.starts.empty() && ready.warps.size() < kEnoughWarps ? ready.warps.size() : 0;
  }
  uint32_t turn_length() override { return 1 + dice().below(longest_turn_); }

 private:
  uint32_t longest_turn_;
};

class Random : public Seeded {
 public:
  explicit Random(uint64_t seed) : Seeded(seed), longest_turn_(dice().any_scale(8)) {}

  size_t pick(const Crossroads& at) override {
    const ReadyTasks& ready = at.ready;
    // A start stands for all the warps that it would bring, so it weighs more than one.
    constexpr uint32_t kStartWeight = 4;
    const size_t warps = ready.warps.size();
    const size_t draw = dice().below(warps + kStartWeight * ready.starts.size());
    return draw < warps ? draw : warps + (draw - warps) / kStartWeight;
  }
  uint32_t turn_length() override { return dice().any_scale(longest_turn_); }

 private:
  uint32_t longest_turn_;
};

// Burckhardt et al., "A Randomized Scheduler with Probabilistic Guarantees of Finding Bugs". The run's length is not
// known, so priorities change at random intervals of a scale that the seed picks, not at a fixed number of points.
class Pct final : public Seeded {
 public:
  explicit Pct(uint64_t seed) : Seeded(seed), interval_(2 * dice().any_scale(32)) {}

  size_t pick(const Crossroads& at) override {
    const ReadyTasks& ready = at.ready;
    if (at.stop != Stop::blocked) ready.warps.back()->priority = --lowest_;
    size_t best = 0;
    for (size_t index = 0; index < ready.size(); ++index) {
      Task& task = ready[index];
      if (task.priority == 0) task.priority = kFirstPriorities + dice().below(1U << 30);
      if (task.priority > ready[best].priority) best = index;
    }
    return best;
  }
  uint32_t turn_length() override { return 1 + dice().below(interval_); }

 private:
  static constexpr uint64_t kFirstPriorities = uint64_t{1} << 62;

  uint32_t interval_;
  uint64_t lowest_ = kFirstPriorities;
};

// Stops one warp in mid-stride until the others are over, or have nothing to do but wait for it. Then another.
class Starve final : public Random {
 public:
  explicit Starve(uint64_t seed) : Random(seed), odds_(dice().any_scale(8)) {}

  size_t pick(const Crossroads& at) override {
    const ReadyTasks& ready = at.ready;
    constexpr uint32_t kPatience = 32;
    if (victim_ && (ready.size() == 1 || (at.stop == Stop::yielded && ++yields_ > kPatience))) victim_.reset();
    if (!victim_ && at.stop == Stop::preempted && ready.size() > 1 && dice().one_in(odds_)) {
      victim_ = ready.warps.back()->name;
      yields_ = 0;
    }
    const size_t index = Random::pick(at);
    return ready[index].name == victim_ ? (index + 1) % ready.size() : index;
  }
  void start_afresh(uint32_t operation) override {
    Random::start_afresh(operation);
    victim_.reset();
  }

 private:
  uint32_t odds_;
  uint32_t yields_ = 0;
  std::optional<WarpName> victim_;
};

class SplitLanes final : public Random {
 public:
  explicit SplitLanes(uint64_t seed) : Random(seed), odds_(dice().any_scale(8)) {}

  std::optional<LaneMask> split(const Moment& /*at*/, LaneMask running) override {
    if (!dice().one_in(odds_)) return std::nullopt;
    const LaneMask lane = LaneMask{1} << dice().below(kWarpSize);
    const LaneMask high = dice().below(1U << 16);
    const LaneMask scattered = high << 16 | dice().below(1U << 16);
    const std::array<LaneMask, 7> leaders = {lane - 1, ~(lane - 1), lane, ~lane, 0xAAAA'AAAA, scattered, 0};
    return running & leaders[dice().below(leaders.size())];
  }

 private:
  uint32_t odds_;
};

std::unique_ptr<Seeded> make_seeded(Policy policy, uint64_t seed) {
  switch (policy) {
    case Policy::round_robin:
      return std::make_unique<RoundRobin>(seed);
    case Policy::pct:
      return std::make_unique<Pct>(seed);
    case Policy::starve:
      return std::make_unique<Starve>(seed);
    case Policy::split_lanes:
      return std::make_unique<SplitLanes>(seed);
    default:
      return std::make_unique<Random>(seed);
  }
}

}  // namespace

Policy policy_of(const Schedule& schedule) {
  constexpr std::array kRotation = {Policy::round_robin, Policy::random, Policy::starve, Policy::split_lanes,
                                    Policy::pct};
  return schedule.policy == Policy::by_seed ? kRotation[schedule.seed % kRotation.size()] : schedule.policy;
}

std::unique_ptr<Strategy> make_strategy(const Options& options) {
  const Policy policy = policy_of(options.schedule);
  if (policy == Policy::directed) return nullptr;
  if (policy == Policy::serial) return options.schedule.forced.empty() ? nullptr : make_replay(options.schedule.forced);
  std::unique_ptr<Seeded> strategy = make_seeded(policy, options.schedule.seed);
  // Lanes split only where a turn ends, and a kernel that assumes lockstep may have no atomics.
  strategy->draw_habits(options.checks && policy != Policy::split_lanes);
  return strategy;
}

}  // namespace simtcheck::sim
