#pragma once

#include <cstdint>
#include <memory>

namespace simtcheck::sim {

// The one source of a schedule's random numbers. They are the same on every platform.
class Dice {
 public:
  explicit Dice(uint64_t seed);
  ~Dice();

  void reseed(uint64_t seed);

  uint32_t below(uint32_t bound);
  bool one_in(uint32_t odds) { return below(odds) == 0; }
  // From 1 to `most`, with each power of two as likely as the next.
  uint32_t any_scale(uint32_t most);

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace simtcheck::sim
