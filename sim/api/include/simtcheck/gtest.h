// Makes each finding fail the GoogleTest test that caused it. Include it in any one file of the program, or link
// simtcheck::gtest. It also lets a test repeat under many schedules, up to the first that fails:
//
//   TEST(Queue, DrainsOnce) {
//     SIMTCHECK_SCHEDULES(100) { EXPECT_EQ(drain(), 0); }
//   }
#pragma once

#include <gtest/gtest.h>

#include <iostream>

#include "simtcheck/detail/running_test.h"

namespace simtcheck::detail {

class GoogleTest final : public testing::EmptyTestEventListener {
 public:
  static void fail(const std::string& text) {
    const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
    ADD_FAILURE_AT(test->file(), test->line()) << text;
  }

  static int failures() {
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    int count = 0;
    for (int part = 0; part < result.total_part_count(); ++part)
      count += result.GetTestPartResult(part).failed() ? 1 : 0;
    return count;
  }

  static void note(const std::string& text) { std::cout << text << '\n'; }

 private:
  void OnTestStart(const testing::TestInfo& test) override {
    RunningTest::get().begin(std::string(test.test_suite_name()) + '.' + test.name());
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    if (const std::string findings = RunningTest::get().findings(); !findings.empty()) fail(findings);
    RunningTest::get().end();
  }
};

inline const bool kListensToGoogleTest = (testing::UnitTest::GetInstance()->listeners().Append(new GoogleTest), true);

}  // namespace simtcheck::detail

#define SIMTCHECK_SCHEDULES(count) \
  for (::simtcheck::detail::Rounds<::simtcheck::detail::GoogleTest> simtcheck_rounds(count); simtcheck_rounds.next();)
