#define CATCH_CONFIG_RUNNER
#include <simtcheck/catch2.h>
#include <simtcheck/simtcheck.h>

SIMTCHECK_PROPERTY("check", c) { CHECK(c.integer("n", 0, 100) < 10); }
SIMTCHECK_PROPERTY("require", c) { REQUIRE(c.integer("n", 0, 100) < 20); }
SIMTCHECK_PROPERTY("sound", c) { CHECK(c.integer("n", 0, 100) >= 0); }
