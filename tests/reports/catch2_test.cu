#ifdef WITH_HEADER
#include <simtcheck/catch2.h>
#elif __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include "kernels.cuh"

TEST_CASE("a race") { CHECK(run_race() == cudaSuccess); }
TEST_CASE("an overrun") { launch_overrun(); }
TEST_CASE("innocent") { CHECK(count_with_two_blocks(false) == 2); }

#ifdef WITH_HEADER
TEST_CASE("a lost update") {
  SIMTCHECK_SCHEDULES(100) { CHECK(count_with_two_blocks(true) == 2); }
}
#endif
