// Tells from the stack which test of GoogleTest or Catch2 is running, in a program that knows nothing of simtcheck.
#pragma once

#include <map>
#include <string>

#include "sim/host/debug_info.h"

namespace simtcheck::sim::host {

class TestFunctions {
 public:
  struct Test {
    std::string symbol;  // Empty for a fixture's constructor or SetUp, which come before some test.
    uintptr_t start = 0;
  };

  explicit TestFunctions(DebugInfo& debug_info);
  static bool is_body(std::string_view symbol);

  bool empty() const { return by_end_.empty(); }
  // Null outside them all.
  const Test* find(const ReturnAddresses& stack) const;
  std::string name_of(const Test* test);

 private:
  struct Range {
    uintptr_t begin;
    const Test* test;
  };

  DebugInfo& debug_info_;
  std::map<std::string, Test> tests_;
  std::map<uintptr_t, Range> by_end_;
};

}  // namespace simtcheck::sim::host
