#include <simtcheck/simtcheck.h>

#include <cstring>

#include "scenarios.h"

namespace {

void check_scenario(const std::string& name) {
  const Result result = run_scenario(name);
  SIMTCHECK_EQUAL(result.got, result.expected);
}

class Digest {
 public:
  template <class T>
  void add(const T& value) {
    unsigned char bytes[sizeof value];
    std::memcpy(bytes, &value, sizeof value);
    for (const unsigned char byte : bytes) sum = (sum ^ byte) * 16777619;
  }

  template <class T>
  void add(const std::vector<T>& values) {
    for (const T& value : values) add(value);
  }

  uint32_t sum = 1;
};

}  // namespace

SIMTCHECK_PROPERTY("lost-update", c) { check_scenario("lost-update"); }
SIMTCHECK_PROPERTY("blocks", c) { check_scenario("blocks"); }
SIMTCHECK_PROPERTY("streams", c) { check_scenario("streams"); }
SIMTCHECK_PROPERTY("unchecked", c) { check_scenario("unchecked"); }
SIMTCHECK_PROPERTY("stale", c) { check_scenario("stale"); }
SIMTCHECK_PROPERTY("split", c) { check_scenario("split"); }
SIMTCHECK_PROPERTY("race", c) { check_scenario("race"); }
SIMTCHECK_PROPERTY("hang", c) { check_scenario("hang"); }
SIMTCHECK_PROPERTY("tickets", c) { check_scenario("tickets"); }
SIMTCHECK_PROPERTY("many-tickets", c) { check_scenario("many-tickets"); }
SIMTCHECK_PROPERTY("garbage", c) { check_scenario("garbage"); }

// It fails with a digest of one draw of every kind, so a replay shows whether each came back the same.
SIMTCHECK_PROPERTY("draws", c) {
  Digest digest;
  digest.add(c.integer<int64_t>("signed", INT64_MIN, -1));
  digest.add(c.integer<uint64_t>("unsigned", UINT64_MAX - 9, UINT64_MAX));
  digest.add(c.multiple("multiple", 8, 8, 800));
  digest.add(c.flag("flag"));
  digest.add(c.one_of("one-of", {3, 5, 8}));
  digest.add(c.choice("word", {"a", "bb", "ccc"}).size());
  digest.add(c.each("each", 5));
  digest.add(c.real<double>("real", 1, 2));
  digest.add(c.awkward("awkward"));
  digest.add(c.block_size("block") + c.ragged_block_size("ragged"));
  digest.add(c.block_shape("shape"));
  digest.add(c.grid_shape("grid", 99));
  digest.add(c.list("steps", 1, 3, [&] { return c.flag("add") ? c.integer("by", 1, 99) : 0; }));
  digest.add(c.integers("few", 3, -9, 9));
  const size_t n = c.size("n", 3, 500);
  digest.add(c.data<int>("integers", n));
  digest.add(c.data<float>("floats", n, -9, 9));
  digest.add(c.whole_data<double>("whole", n, -99, 99));
  digest.add(c.awkward_data<float>("odd", n));
  SIMTCHECK_EQUAL(digest.sum, 0);
}

// These two fill every field of a campaign's report.
SIMTCHECK_PROPERTY("sizes/passes", c) {
  const size_t n = c.size("n", 0, 100000);
  c.assume(n != 1);
  c.classify("even", n % 2 == 0);
}

SIMTCHECK_PROPERTY("sizes/fails", c) {
  const size_t n = c.size("n", 0, 1000);
  c.attach("n.txt", std::to_string(n));
  SIMTCHECK_ASSERT(n < 200);
  SIMTCHECK_ASSERT(n != 1);
}
