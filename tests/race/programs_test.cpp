// Runs litmus.cu and patterns.cu on the simulator.
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "sim/text/text.h"

namespace {

constexpr int kFindingStatus = 66;

struct Output {
  int status;
  std::string text;
};

Output simulate(std::vector<std::string> arguments, const char* command = "run") {
  arguments.insert(arguments.begin(), {SIMTCHECK, command});
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  FILE* pipe = popen((simtcheck::sim::shell_line(arguments) + " 2>&1").c_str(), "r");
  std::string text;
  for (int c = 0; (c = std::fgetc(pipe)) != EOF;) text += static_cast<char>(c);
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, text};
}

std::vector<std::string> words(const std::string& text) {
  std::istringstream in(text);
  return {std::istream_iterator<std::string>(in), {}};
}

// ---- Litmus tests ----

using Outcomes = std::set<std::string>;

struct Litmus {
  std::string name;
  std::string candidates;
  std::string forbidden_at_block_scope;  // By the PTX memory model.
  std::string forbidden_at_device_scope;
  std::string blind_spot;  // Allowed, but never shown. docs/reference/races.md lists these.
};

const std::string kTwoBits = "00 01 10 11";
const std::string kThreeBits = "000 001 010 011 100 101 110 111";
const std::string kFourBits = "0000 0001 0010 0011 0100 0101 0110 0111 1000 1001 1010 1011 1100 1101 1110 1111";
const std::vector<Litmus> kLitmusTests{
    {"message-passing", kTwoBits},
    {"message-passing+writer-fence", kTwoBits},
    {"message-passing+reader-fence", kTwoBits},
    {"message-passing+fences", kTwoBits, "10", "10"},
    {"message-passing+block-fences", kTwoBits, "10", ""},
    {"message-passing+release-acquire", kTwoBits, "10", "10"},
    {"store-buffering", kTwoBits},
    {"store-buffering+fences", kTwoBits},
    {"store-buffering+sc-fences", kTwoBits, "00", "00"},
    {"store-buffering+block-fences", kTwoBits, "00", ""},
    {"load-buffering", kTwoBits, "", "", "11"},
    {"load-buffering+fences", kTwoBits, "11", "11"},
    {"iriw", kFourBits},
    {"iriw+fences", kFourBits},
    {"iriw+sc-fences", kFourBits, "1010", "1010"},
    {"causality", kThreeBits},
    {"causality+fences", kThreeBits, "110", "110"},
    {"read-coherence", "00 01 02 10 11 12 20 21 22", "10 20 21", "10 20 21"},
    {"write-coherence", "11 12 21 22", "21", "21"},
    {"release-sequence", "00 01 10 11 20 21", "10 20", "10 20"},
    {"release-sequence+store", "00 01 10 11 20 21", "10", "10"},
    {"2+2w", "11 12 21 22"},
    {"2+2w+fences", "11 12 21 22"},
    {"2+2w+sc-fences", "11 12 21 22", "11", "11"},
    {"s", "01 02 11 12"},
    {"s+writer-fence", "01 02 11 12"},
    {"s+fences", "01 02 11 12", "12", "12"},
    {"s+block-fences", "01 02 11 12", "12", ""},
    {"message-by-updates", "003 012 103 112"},
    {"message-by-updates+fences", "003 012 103 112", "103", "103"},
    {"buffering-by-updates", kTwoBits},
    {"buffering-by-updates+sc-fences", kTwoBits, "00", "00"},
    {"atomicity", "457 647 046 405 014 204"},
};

// By "NAME SCOPE".
void read_outcomes(std::istream& in, std::map<std::string, Outcomes>& outcomes) {
  for (std::string line; std::getline(in, line);) {
    const std::vector<std::string> fields = words(line);
    if (fields.size() < 3 || (fields[1] != "block" && fields[1] != "device")) continue;
    for (size_t i = 2; i < fields.size(); ++i) {
      outcomes[fields[0] + " " + fields[1]].insert(fields[i].substr(0, fields[i].find(':')));
    }
  }
}

Outcomes allowed(const Litmus& test, bool block) {
  const std::vector<std::string> candidates = words(test.candidates);
  Outcomes expected(candidates.begin(), candidates.end());
  const std::string& forbidden = block ? test.forbidden_at_block_scope : test.forbidden_at_device_scope;
  for (const std::string& outcome : words(forbidden + " " + test.blind_spot)) expected.erase(outcome);
  return expected;
}

TEST(Litmus, AProofTriesEveryAllowedOutcomeAndNoOther) {
  const std::string file = testing::TempDir() + "litmus-" + std::to_string(getpid());
  for (const Litmus& test : kLitmusTests) {
    for (const bool block : {true, false}) {
      const std::string name = test.name + (block ? " block" : " device");
      const Output output = simulate({"--strict", "--", LITMUS, "once", name, file}, "prove");
      std::map<std::string, Outcomes> tried;
      std::ifstream lines(file);
      read_outcomes(lines, tried);
      std::remove(file.c_str());
      EXPECT_EQ(output.status, 0) << output.text;
      EXPECT_EQ(tried[name], allowed(test, block)) << name;
    }
  }
}

TEST(Litmus, ShowsEveryAllowedOutcomeAndNoOther) {
  std::map<std::string, Outcomes> simulated;
  for (int seed = 1; seed <= 30; ++seed) {
    const Output output = simulate({"--strict", "--seed", std::to_string(seed), "--", LITMUS, "16", "8"});
    ASSERT_EQ(output.status, 0) << output.text;
    std::istringstream in(output.text);
    read_outcomes(in, simulated);
  }
  std::map<std::string, Outcomes> on_hardware;
  std::ifstream recording(LITMUS_ON_HARDWARE);
  read_outcomes(recording, on_hardware);
  ASSERT_EQ(simulated.size(), 2 * kLitmusTests.size());
  ASSERT_EQ(on_hardware.size(), simulated.size());

  for (const Litmus& test : kLitmusTests) {
    for (const bool block : {true, false}) {
      const std::string name = test.name + (block ? " block" : " device");
      EXPECT_EQ(simulated[name], allowed(test, block)) << name;
      for (const std::string& outcome : on_hardware[name]) {
        EXPECT_TRUE(simulated[name].contains(outcome)) << name << " gives " << outcome << " on hardware";
      }
    }
  }
}

// ---- Faulty patterns and their twins ----

struct Pattern {
  std::string name;
  std::string advice;
  std::string kind = "race";
  bool note = false;
};

void PrintTo(const Pattern& pattern, std::ostream* out) { *out << pattern.name; }

class Patterns : public testing::TestWithParam<Pattern> {
 protected:
  static Output run(const char* twin, int schedules, bool strict) {
    std::vector<std::string> arguments{"--schedules", std::to_string(schedules), "--", PATTERNS, GetParam().name, twin};
    if (strict) arguments.insert(arguments.begin(), "--strict");
    return simulate(arguments);
  }
};

TEST_P(Patterns, FaultIsFoundAtItsLines) {
  const Pattern& pattern = GetParam();
  const Output output = run("faulty", 3, pattern.note);
  ASSERT_EQ(output.status, kFindingStatus) << output.text;
  int marked = 0;
  std::istringstream lines(output.text);
  for (std::string line; std::getline(lines, line);) marked += line.ends_with("// BUG") ? 1 : 0;
  EXPECT_GE(marked, 2) << output.text;
  std::string unwrapped;
  for (const std::string& word : words(output.text)) unwrapped += word + " ";
  EXPECT_NE(unwrapped.find(pattern.kind + ": unordered"), std::string::npos) << output.text;
  EXPECT_NE(unwrapped.find(pattern.advice), std::string::npos) << output.text;
  if (!pattern.note) return;
  const Output lenient = run("faulty", 10, false);
  EXPECT_EQ(lenient.status, 0) << lenient.text;
}

TEST_P(Patterns, TwinIsSilent) {
  const Output output = run("fixed", 10, true);
  EXPECT_EQ(output.status, 0) << output.text;
}

const std::vector<Pattern> kPatterns{
    {"narrow_release", "or the fence before it, has block scope"},
    {"narrow_acquire", "has block scope. Make it __threadfence()"},
    {"fence_before_the_write", "which does not release the write"},
    {"ticket_without_barrier", "which does not release the write"},
    {"ticket_without_acquire", "missing: an acquire before the read"},
    {"lock_without_fences", "a release after the"},
    {"plain_unlock", "atomic update"},
    {"release_sequence", "which does not release the write"},
    {"mixed_sizes", "missing: a release after the write"},
    {"grid_steps", "missing: a release after the"},
    {"clear_then_count", "atomic update"},
    {"read_the_total", "atomic update"},
    {"neighbouring_bytes", "of 1 byte of global memory"},
    {"same_value", "missing: __syncwarp()"},
    {"read_behind_equal_stores", "missing: a release after the read"},
    {"equal_stores", "Both store the same bytes", "race", true},
    {"unused_field", "wider than what is used", "race", true},
    {"volatile_progress", "PTX counts volatile", "race", true},
    {"closed_read", "which does not release the read"},
    {"open_read", "missing: a release after the read"},
    {"unread_spare_slot", "Nothing has read these bytes", "race", true},
    {"spare_slot_is_read", "Two lanes of one warp store to the same bytes"},
    {"relay_in_one_variable", "missing: a barrier"},
    {"relay_between_variables", "missing: a barrier"},
    {"half_warp_sync", "missing: __syncwarp()"},
    {"volatile_in_a_warp", "missing: __syncwarp()", "warp-sync"},
    {"shared_flag", "put __threadfence_block() after it"},
    {"named_barriers", "missing: a barrier"},
    {"last_group_in_flight", "missing: a wait for the async copy"},
    {"refill_too_soon", "async write"},
    {"bulk_on_other_mbarrier", "missing: a wait on the copy's mbarrier"},
    {"stage_freed_too_soon", "async write"},
    {"bulk_store", "cp.async.bulk.wait_group.read"},
    {"event_recorded_early", "an order between their streams"},
    {"upload_on_other_stream", "by cudaMemcpyAsync"},
    {"overlapping_halves", "of 4 bytes of global memory"},
    {"memset_against_download", "by cudaMemsetAsync"},
    {"streams_ordered_by_flag", "an order between their streams"},
};

INSTANTIATE_TEST_SUITE_P(Race, Patterns, testing::ValuesIn(kPatterns), testing::PrintToStringParamName());

}  // namespace
