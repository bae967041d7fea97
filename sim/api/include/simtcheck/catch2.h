// Makes each finding fail the Catch2 test that caused it, and lets a property use CHECK and REQUIRE. Include it in any
// one file of the program, or link simtcheck::catch2. With Catch2 2, it must come before Catch2's own header.
// It also lets a test repeat under many schedules, up to the first that fails:
//
//   TEST_CASE("the queue drains once") {
//     SIMTCHECK_SCHEDULES(100) { CHECK(drain() == 0); }
//   }
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#define SIMTCHECK_DETAIL_LISTENER Catch::EventListenerBase
#else
#define CATCH_CONFIG_EXTERNAL_INTERFACES
#include <catch2/catch.hpp>
#define SIMTCHECK_DETAIL_LISTENER Catch::TestEventListenerBase
#endif

#include <iostream>

#include "simtcheck/detail/running_test.h"

namespace simtcheck::detail {

class Catch2 final : public SIMTCHECK_DETAIL_LISTENER {
  using Base = SIMTCHECK_DETAIL_LISTENER;
  using Heard = decltype(std::declval<Base&>().assertionEnded(std::declval<Catch::AssertionStats>()));

 public:
  using Base::Base;

  static void fail(const std::string& text) {
    Catch::AssertionHandler handler("simtcheck", test_line, "", Catch::ResultDisposition::ContinueOnFailure);
    handler.handleMessage(Catch::ResultWas::ExplicitFailure, std::string(text));
    handler.complete();
  }
  static int failures() { return failure_count; }
  static void note(const std::string& text) { std::cout << text << '\n'; }

  // Set while a suite of properties runs. Its cases have findings of their own.
  static inline void (*fail_case)(const char* file, int line, const char* message) = nullptr;
  static inline int (*serve_cases)() = nullptr;

 private:
  // Catch2 runs a test once for each of its innermost sections, and each run is a section too.
  void sectionStarting(const Catch::SectionInfo& section) override {
    if (depth_++ != 0 || fail_case != nullptr) return;
    test_line = section.lineInfo;
    RunningTest::get().begin(section.name);
  }

  void sectionEnded(const Catch::SectionStats& /*section*/) override {
    if (--depth_ != 0 || fail_case != nullptr) return;
    if (const std::string findings = RunningTest::get().findings(); !findings.empty()) fail(findings);
    RunningTest::get().end();
  }

  Heard assertionEnded(const Catch::AssertionStats& assertion) override {
    const Catch::AssertionResult& result = assertion.assertionResult;
    failure_count += result.isOk() ? 0 : 1;
    if (fail_case != nullptr && !result.isOk()) {
      const std::string text =
          result.hasExpression() ? result.getExpandedExpression() : std::string(result.getMessage());
      fail_case(result.getSourceInfo().file, static_cast<int>(result.getSourceInfo().line), text.c_str());
    }
    return Heard(true);
  }

  static inline Catch::SourceLineInfo test_line{"", 0};
  static inline int failure_count = 0;
  int depth_ = 0;
};

inline const Catch::ListenerRegistrar<Catch2> kListensToCatch2
#if __has_include(<catch2/catch_all.hpp>)
    {"simtcheck"}
#endif
;

}  // namespace simtcheck::detail

#if __has_include(<catch2/catch_all.hpp>) || defined(CATCH_CONFIG_RUNNER)
// Catch2's assertions work only inside a test, so a suite of properties runs all its cases in one.
extern "C" [[gnu::used]] inline int simtcheck_serve_in_catch2(int (*serve)(),
                                                              void (*fail)(const char*, int, const char*)) {
  using simtcheck::detail::Catch2;
  Catch2::serve_cases = serve;
  Catch2::fail_case = fail;
  REGISTER_TEST_CASE(
      +[] { Catch2::serve_cases(); }, "simtcheck-properties");
  const char* const arguments[] = {"suite", "simtcheck-properties", "--out", "/dev/null"};
  return Catch::Session().run(4, arguments);
}
#endif

#define SIMTCHECK_SCHEDULES(count) \
  for (::simtcheck::detail::Rounds<::simtcheck::detail::Catch2> simtcheck_rounds(count); simtcheck_rounds.next();)
