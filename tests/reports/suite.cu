#include <gtest/gtest.h>
#include <simtcheck/simtcheck.h>

#include "kernels.cuh"

SIMTCHECK_PROPERTY("expect", c) { EXPECT_LT(c.integer("n", 0, 100), 10); }

SIMTCHECK_PROPERTY("overrun", c) {
  const simtcheck::Output<int> words(c.size("n", 1, 3));
  overrun<<<1, 1>>>(words.data());
}

SIMTCHECK_PROPERTY("count/sound", c, .exhaustive = true) {
  const int blocks = c.integer("blocks", 1, 3);
  const simtcheck::Buffer<int> word(std::vector{0});
  increment<<<blocks, 1>>>(word.data(), false);
  SIMTCHECK_EQUAL(word.read()[0], blocks);
}

SIMTCHECK_PROPERTY("count/lost", c, .exhaustive = true) {
  const int blocks = c.integer("blocks", 1, 3);
  const simtcheck::Buffer<int> word(std::vector{0});
  increment<<<blocks, 1>>>(word.data(), true);
  SIMTCHECK_EQUAL(word.read()[0], blocks);
}
