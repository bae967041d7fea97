#include <gtest/gtest.h>
#ifdef WITH_HEADER
#include <simtcheck/gtest.h>
#endif

#include "kernels.cuh"

TEST(Kernels, Race) { EXPECT_EQ(run_race(), cudaSuccess); }
TEST(Kernels, Overrun) { launch_overrun(); }
TEST(Kernels, Innocent) { EXPECT_EQ(count_with_two_blocks(false), 2); }

#ifdef WITH_HEADER
TEST(Schedules, LostUpdate) {
  SIMTCHECK_SCHEDULES(100) { EXPECT_EQ(count_with_two_blocks(true), 2); }
}

TEST(Schedules, Sound) {
  int rounds = 0;
  SIMTCHECK_SCHEDULES(100) { rounds += count_with_two_blocks(false) / 2; }
  EXPECT_EQ(rounds, 100);
}
#endif
