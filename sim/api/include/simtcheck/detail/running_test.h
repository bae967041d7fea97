// What simtcheck/gtest.h and simtcheck/catch2.h share. On a GPU it checks nothing, and there is nothing to link.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <string>

namespace simtcheck::detail {

class RunningTest {
 public:
  static RunningTest& get() {
    static RunningTest only;
    return only;
  }

  void begin(std::string name) {
    name_ = std::move(name);
    begin_round(0);
  }

  // Each round has another schedule, and a healthy device.
  void begin_round(std::uint64_t round) {
    if (begin_ != nullptr) seed_ = begin_(name_.c_str(), round);
  }

  // Runs the queued work. Empty if all is well.
  std::string findings() const {
    const std::string text = findings_ != nullptr ? findings_() : "";
    return text.empty() ? text : text + hint();
  }

  std::string hint() const {
    return begin_ != nullptr ? "To repeat it, run this test under: simtcheck run --seed " + std::to_string(seed_) : "";
  }

  void end() const {
    if (begin_ != nullptr) begin_(nullptr, 0);
  }

 private:
  using Begin = std::uint64_t (*)(const char*, std::uint64_t);
  using Findings = const char* (*)();

  Begin begin_ = reinterpret_cast<Begin>(dlsym(RTLD_DEFAULT, "simtcheck_sim_begin_test"));
  Findings findings_ = reinterpret_cast<Findings>(dlsym(RTLD_DEFAULT, "simtcheck_sim_test_findings"));
  std::string name_;
  std::uint64_t seed_ = 0;
};

// `Framework` has `fail(text)`, `failures()` and `note(text)`.
template <class Framework>
class Rounds {
 public:
  explicit Rounds(std::uint64_t count) : count_(count) {}
  Rounds(const Rounds&) = delete;
  // A failed assertion may leave the loop at once.
  ~Rounds() {
    if (Framework::failures() != failures_ && !has_findings_) Framework::note(RunningTest::get().hint());
  }

  bool next() {
    RunningTest& test = RunningTest::get();
    if (const std::string findings = test.findings(); !findings.empty()) {
      has_findings_ = true;
      Framework::fail(findings);
    }
    if (round_ == count_ || Framework::failures() != failures_) return false;
    test.begin_round(round_++);
    return true;
  }

 private:
  std::uint64_t count_;
  std::uint64_t round_ = 0;
  int failures_ = Framework::failures();
  bool has_findings_ = false;
};

}  // namespace simtcheck::detail
