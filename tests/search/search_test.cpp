// The search must see just the outcomes that a naive enumerator does. PROGRAMS and FIRST choose other seeds.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include "runner/proof.h"
#include "sim/journal/control.h"
#include "sim/journal/json.h"
#include "tests/search/small_program.h"

namespace simtcheck::test {
namespace {

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

runner::Proof search(const Program& program, Outcomes& outcomes) {
  static const auto begin =
      reinterpret_cast<decltype(&simtcheck_sim_begin)>(dlsym(RTLD_DEFAULT, "simtcheck_sim_begin"));
  static const auto end =
      reinterpret_cast<decltype(&simtcheck_sim_outcome)>(dlsym(RTLD_DEFAULT, "simtcheck_sim_outcome"));
  const auto execute = [&](const std::vector<sim::Choice>& choices, unsigned /*job*/) -> runner::Execution {
    begin(sim::to_json_text(sim::Options{.schedule = {1, sim::Policy::directed, choices}, .search = true}).c_str());
    Memory memory{};
    if (run_on_device(program, memory)) outcomes.insert(to_text(memory));
    const auto outcome = sim::from_json_text<sim::Outcome>(end());
    for (const sim::Finding& finding : outcome.findings) {
      outcomes.insert(finding.kind == sim::Kind::race   ? "race"
                      : finding.kind == sim::Kind::hang ? "hang"
                                                        : finding.summary);
    }
    return {outcomes.contains("race") ? runner::Execution::Result::failed : runner::Execution::Result::passed,
            outcome.search.value_or(sim::SearchNotes{.doubts = {{"no notes"}}})};
  };
  return runner::search(execute, {.seconds = 600});
}

TEST(Search, SeesWhatANaiveEnumeratorDoes) {
  const uint64_t first = setting("FIRST", 0);
  const uint64_t programs = setting("PROGRAMS", 3000);
  uint64_t hanging = 0;
  uint64_t racing = 0;
  uint64_t outcomes = 0;
  uint64_t executions = 0;
  for (uint64_t seed = first; seed < first + programs; ++seed) {
    const Program program = generate(seed);
    SCOPED_TRACE("seed " + std::to_string(seed) + ", in " + to_text(program));
    const Outcomes expected = enumerate(program);
    Outcomes seen;
    const runner::Proof proof = search(program, seen);
    executions += proof.executions;
    if (expected.contains("race")) {
      ++racing;
      ASSERT_TRUE(seen.contains("race"));
      continue;
    }
    ASSERT_EQ(seen, expected);
    ASSERT_TRUE(proof.is_complete);
    ASSERT_TRUE(proof.doubts.empty()) << proof.doubts.front().message;
    hanging += expected.count("hang");
    outcomes += expected.size();
  }
  std::cout << programs << " programs: " << racing << " race, " << hanging << " can hang; " << outcomes
            << " outcomes in " << executions << " executions\n";
  EXPECT_GT(racing, programs / 100);
  EXPECT_GT(hanging, programs / 100);
  EXPECT_GT(outcomes, 3 * programs);
}

}  // namespace
}  // namespace simtcheck::test
