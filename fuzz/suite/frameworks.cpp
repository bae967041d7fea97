#include "fuzz/suite/frameworks.h"

#include <sstream>

#include "simtcheck/detail/failure.h"

// Outside a test, GoogleTest keeps failures in one result. These are null in a suite that does not link it.
#define GOOGLE_TESTS(symbol) __asm__(symbol) __attribute__((weak))
const void* unit_test() GOOGLE_TESTS("_ZN7testing8UnitTest11GetInstanceEv");
const void* ad_hoc_result(const void* unit_test) GOOGLE_TESTS("_ZNK7testing8UnitTest18ad_hoc_test_resultEv");
int part_count(const void* result) GOOGLE_TESTS("_ZNK7testing10TestResult16total_part_countEv");
const void* part_of(const void* result, int index) GOOGLE_TESTS("_ZNK7testing10TestResult17GetTestPartResultEi");
void print_part(std::ostream& out, const void* part) GOOGLE_TESTS("_ZN7testinglsERSoRKNS_14TestPartResultE");

extern "C" __attribute__((weak)) int simtcheck_serve_in_catch2(int (*serve)(),
                                                               void (*fail)(const char*, int, const char*));

namespace simtcheck::fuzz {
namespace {

void fail_case(const char* file, int line, const char* message) {
  detail::record_failure({file, line, ""}, "check", message);
}

}  // namespace

void hear_google_test() {
  static int heard = 0;
  if (unit_test == nullptr) return;
  for (const void* result = ad_hoc_result(unit_test()); heard < part_count(result); ++heard) {
    std::stringstream text;  // "FILE:LINE: Non-fatal failure:", and then the message.
    print_part(text, part_of(result, heard));
    std::string head;
    std::string message;
    std::getline(std::getline(text, head), message, '\0');
    if (!head.ends_with("failure:")) continue;
    const size_t place = head.rfind(": ");
    const size_t colon = head.rfind(':', place - 1);
    message.erase(message.find_last_not_of('\n') + 1);
    const int line = colon == std::string::npos ? 0 : std::stoi('0' + head.substr(colon + 1));
    fail_case(line != 0 ? head.substr(0, colon).c_str() : "", line, message.c_str());
  }
}

int serve_in_framework(int (*serve)()) {
  return simtcheck_serve_in_catch2 != nullptr ? simtcheck_serve_in_catch2(serve, fail_case) : serve();
}

}  // namespace simtcheck::fuzz
