// Programs of a few atomic operations, for comparing the search with a naive enumerator.
#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace simtcheck::test {

constexpr int kMostThreads = 4;
constexpr int kMostOperations = 5;
constexpr int kWords = 3;  // The last is for plain accesses.

// Each gives a result, which is 0 if it reads nothing. No two operations store the same value.
enum class Code : uint8_t {
  load,
  store,
  add,
  exchange,
  swap_if_zero,
  reduce,  // An addition with no result.
  fence,
  fence_sc,
  plain_load,
  plain_store,
  skip_if_zero,    // Leaves out the next operation if the last gave 0.
  await,           // Loads until the word is not 0.
  await_either,    // Loads this word and then the other, until one is not 0. It gives their sum.
  lock,            // Swaps until the word was 0.
  clear,           // Stores 0.
  await_together,  // Every thread loads a word and then meets the others, until some word is not 0.
};

struct Operation {
  Code code;
  uint8_t word;
  bool orders;  // It acquires what it reads and releases what it writes.
  int value;
};

// Lanes meet in a vote, and warps at a barrier. Blocks never meet.
enum class Placement : uint8_t { blocks, warps, lanes };

struct Program {
  Placement placement;
  int threads;
  int lengths[kMostThreads];
  Operation operations[kMostThreads][kMostOperations];
};

struct Memory {
  int words[kWords];
  int results[kMostThreads][kMostOperations];
};

// Each is the text of a Memory, "hang" or "race".
using Outcomes = std::set<std::string>;

Program generate(uint64_t seed);
std::string to_text(const Program& program);
std::string to_text(const Memory& memory);

Outcomes enumerate(const Program& program);
// Returns false if CUDA reports an error.
bool run_on_device(const Program& program, Memory& memory);

}  // namespace simtcheck::test
