#include <gtest/gtest.h>

#include "sim/base/names.h"
#include "sim/journal/finding_log.h"
#include "sim/journal/json.h"
#include "sim/text/text.h"

namespace simtcheck::sim {
namespace {

std::string error_of(std::string_view text) {
  try {
    from_json_text<Options>(text, "options");
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
  return "no error";
}

Finding race_at(uint32_t first, uint32_t second, bool note = false) {
  return {.note = note, .locations = {{.source = {"a.cu", first}}, {.source = {"a.cu", second}}}};
}

TEST(Json, OptionsComeBackTheSame) {
  const Choice choice{Choice::Type::stale_load, {1, 2, 3}, 4, {5, 6, 7}, 8, 9};
  const Options options{.schedule = {UINT64_MAX, Policy::serial, {choice}}, .checks = false, .mutant = "m"};
  const auto back = from_json_text<Options>(to_json_text(options));
  EXPECT_EQ(back.schedule.seed, UINT64_MAX);
  EXPECT_EQ(back.schedule.policy, Policy::serial);
  EXPECT_EQ(back.schedule.forced, options.schedule.forced);
  EXPECT_FALSE(back.checks);
  EXPECT_EQ(back.mutant, "m");
}

TEST(Json, ErrorsNameTheField) {
  EXPECT_EQ(error_of(R"({"checks": 1})"), "options.checks: expected true or false");
  EXPECT_EQ(error_of(R"({"schedule": {"forced": [{}, {"at": {"warp": 4294967296}}]}})"),
            "options.schedule.forced[1].at.warp: expected a whole number from 0 to 4294967295");
  EXPECT_EQ(error_of(R"({"device": {"launch_order": "up"}})"),
            "options.device.launch_order: expected one of forward, reverse, shuffled");
  EXPECT_TRUE(error_of(R"({"strict": true, "sead": 1})").starts_with("options.sead: unknown field"));
  EXPECT_TRUE(error_of(R"({"device": {"multiprocessors": 0}})").starts_with("options.device.multiprocessors:"));
  EXPECT_NE(error_of("{\n,").find("line 2"), std::string::npos);
}

TEST(Names, ShortNamesLoseOnlyTheSignature) {
  EXPECT_EQ(short_name("_ZN4demo7consumeILi2EEEvPKiPi"), "demo::consume<2>");
  EXPECT_EQ(short_name("_ZN12_GLOBAL__N_11kEPFviE"), "(anonymous namespace)::k");
  EXPECT_EQ(identifier("_ZN4demo7consumeILi2EEEvPKiPi"), "consume");
  EXPECT_EQ(short_name("i"), "i");
}

TEST(Text, ShellWordsStayWords) {
  const std::vector<std::string> words{"./a-b", "", "it's", "$x y"};
  EXPECT_EQ(shell_line(words), R"(./a-b '' 'it'\''s' '$x y')");
}

TEST(FindingLog, KeepsOneForEachSetOfLines) {
  FindingLog log;
  Outcome outcome;
  for (const Finding& finding : {race_at(1, 2, true), race_at(1, 2), race_at(2, 1), race_at(1, 3)})
    log.file(finding, outcome);
  EXPECT_EQ(outcome.notes.size(), 1);
  EXPECT_EQ(outcome.findings.size(), 2);
}

}  // namespace
}  // namespace simtcheck::sim
