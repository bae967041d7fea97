#include "sim/schedule/dice.h"

#include <algorithm>
#include <bit>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/uniform_int_distribution.hpp>

namespace simtcheck::sim {

struct Dice::Engine {
  boost::random::mt19937_64 generator;
};

Dice::Dice(uint64_t seed) : engine_(new Engine{boost::random::mt19937_64(seed)}) {}
Dice::~Dice() = default;

void Dice::reseed(uint64_t seed) { engine_->generator.seed(seed); }

uint32_t Dice::below(uint32_t bound) {
  return boost::random::uniform_int_distribution<uint32_t>(0, bound - 1)(engine_->generator);
}

uint32_t Dice::any_scale(uint32_t most) {
  const uint32_t power = 1U << below(std::bit_width(most));
  return std::min(most, power + below(power));
}

}  // namespace simtcheck::sim
