#include "tests/search/small_program.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/random/discrete_distribution.hpp>
#include <boost/random/mersenne_twister.hpp>
#include <utility>

namespace simtcheck::test {

Program generate(uint64_t seed) {
  boost::random::mt19937_64 random(seed);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  Program program{static_cast<Placement>(below(3)), 2 + below(5) / 2};
  const bool meets = program.placement != Placement::blocks && below(3) == 0;
  // A fence that works across a barrier is no part of PTX.
  const double fences = meets && program.placement == Placement::warps ? 0 : below(3);
  const double waits = below(2);
  const double plain = below(3) == 0 ? 2 : 0;
  const double updates = below(3);
  const double reductions = below(4) == 0 ? 12 : updates;
  const boost::random::discrete_distribution<> codes{
      6, 6, updates, updates, updates, reductions, fences, 3 * fences, plain, plain, 1, 2 * waits, waits, waits, waits};

  int value = 1;
  for (int left = 5 + below(4) - (meets ? 2 : 0); left > 0; --left) {
    const int thread = left <= program.threads ? left - 1 : below(program.threads);
    if (program.lengths[thread] == kMostOperations - 1) continue;
    const auto code = static_cast<Code>(codes(random));
    const bool is_plain = code == Code::plain_load || code == Code::plain_store;
    program.operations[thread][program.lengths[thread]++] = {
        code, static_cast<uint8_t>(is_plain ? kWords - 1 : below(2)), below(3) == 0, std::exchange(value, 2 * value)};
  }
  for (int thread = 0; meets && thread < program.threads; ++thread) {
    Operation* const first = program.operations[thread];
    Operation* const end = first + program.lengths[thread]++;
    Operation* place = first + below(program.lengths[thread]);
    while (place != first && place[-1].code == Code::skip_if_zero) --place;
    *end = {Code::await_together, static_cast<uint8_t>(below(2)), below(3) == 0, 0};
    std::rotate(place, end, end + 1);
  }
  return program;
}

std::string to_text(const Program& program) {
  constexpr std::array kNames = {"load",         "store",    "add",        "exchange",      "swap_if_zero", "reduce",
                                 "fence",        "fence_sc", "plain_load", "plain_store",   "skip_if_zero", "await",
                                 "await_either", "lock",     "clear",      "await_together"};
  constexpr std::array kPlacements = {"blocks", "warps", "lanes"};
  std::string text = kPlacements.at(static_cast<size_t>(program.placement));
  for (int thread = 0; thread < program.threads; ++thread) {
    text += "\n ";
    for (int index = 0; index < program.lengths[thread]; ++index) {
      const Operation& operation = program.operations[thread][index];
      text += fmt::format(" {}{}({}, {});", kNames.at(static_cast<size_t>(operation.code)),
                          operation.orders ? ".ordered" : "", "xyz"[operation.word], operation.value);
    }
  }
  return text;
}

std::string to_text(const Memory& memory) {
  std::string text;
  for (const int word : memory.words) text += std::to_string(word) + ' ';
  for (const auto& results : memory.results) {
    text += '|';
    for (const int result : results) text += std::to_string(result) + ' ';
  }
  return text;
}

}  // namespace simtcheck::test
