#include "sim/host/test_functions.h"

#include <ranges>

#include "sim/base/names.h"
#include "sim/text/text.h"

namespace simtcheck::sim::host {
namespace {

constexpr std::string_view kGoogleTest = "8TestBodyEv";

// "Suite_Name_Test<int>::TestBody" is Suite.Name<int>.
std::string google_tests_name(const std::string& symbol) {
  const std::string method = short_name(symbol);
  const std::string type = method.substr(0, method.rfind("::"));
  const size_t arguments = std::min(type.find('<'), type.size());
  std::string name = identifier(type);
  if (name.ends_with("_Test")) name.resize(name.rfind('_'));
  if (const size_t gap = name.find('_'); gap != std::string::npos) name[gap] = '.';
  return name + type.substr(arguments);
}

}  // namespace

bool TestFunctions::is_body(std::string_view symbol) {
  if (symbol.starts_with("_ZZ")) return false;  // A lambda inside one.
  if (symbol.ends_with(kGoogleTest)) return true;
  const bool has_catch2s_mark =
      symbol.find("C_A_T_C_H_T_E_") != std::string::npos || symbol.find("CATCH2_INTERNAL_TE") != std::string::npos;
  return has_catch2s_mark && (symbol.ends_with("4testEv") || (symbol.starts_with("_ZL") && symbol.ends_with('v')));
}

TestFunctions::TestFunctions(DebugInfo& debug_info) : debug_info_(debug_info) {
  debug_info.refresh();
  debug_info.for_each_function([&](std::string_view name, uintptr_t address, uint64_t size) {
    const std::string_view whole = name.substr(0, name.find('.'));  // Less ".cold" and the like.
    const bool prepares = whole.ends_with("5SetUpEv") || whole.ends_with("10CreateTestEv");
    if (!prepares && !is_body(whole)) return;
    Test& test = tests_[prepares ? "" : std::string(whole)];
    if (!prepares && whole == name) test = {std::string(whole), address};
    by_end_[address + size] = {address, &test};
  });
  if (tests_.size() == tests_.count("")) by_end_.clear();
}

const TestFunctions::Test* TestFunctions::find(const ReturnAddresses& stack) const {
  for (const uintptr_t return_address : std::views::reverse(stack)) {
    const auto range = by_end_.lower_bound(return_address);
    if (range != by_end_.end() && range->second.begin < return_address) return range->second.test;
  }
  return nullptr;
}

// Catch2's symbols are only numbered, so the name comes from the line that starts the function.
std::string TestFunctions::name_of(const Test* test) {
  if (test == nullptr || test->symbol.empty()) return "";
  if (test->symbol.ends_with(kGoogleTest)) return google_tests_name(test->symbol);
  const std::vector<SourceLine>& frames = debug_info_.frames_at(test->start);
  if (frames.empty() || frames.back().file.empty()) return "";
  const std::string line = line_text(frames.back());
  const size_t open = line.find('"');
  const size_t close = line.find('"', open + 1);
  return close != std::string::npos ? line.substr(open + 1, close - open - 1) : "the one at " + position(frames.back());
}

}  // namespace simtcheck::sim::host
