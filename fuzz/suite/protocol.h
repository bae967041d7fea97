// How the `simtcheck` command talks to a suite: lines of JSON over a socket.
//
//   suite:    a greeting, with its properties or an error
//   command:  a request, then the simulator's options
//   suite:    any announcements, then a result, then the simulator's outcome (an empty line on a GPU)
//
// The result's field "passed" tells it from an announcement.
#pragma once

#include <cstdint>

namespace simtcheck::fuzz {

// Raised with any change to these messages.
constexpr int kProtocolVersion = 1;

// A suite is started as: SUITE --simtcheck-worker sim|gpu
constexpr const char* kWorkerFlag = "--simtcheck-worker";
constexpr int kWorkerSocket = 3;

// Where a case's values come from.
enum class Mode : uint8_t {
  fresh,      // The seed.
  vary,       // Mostly the given input, and otherwise the seed.
  fit,        // The given input, moved into each draw's range. A missing field takes its simplest value.
  spell_out,  // The same, and short bulk data becomes a list of elements.
  exact,      // The given input as it is.
  enumerate,  // The index, whose digits count through the values of each draw.
};

constexpr bool makes_values_up(Mode mode) {
  return mode == Mode::fresh || mode == Mode::vary || mode == Mode::enumerate;
}

}  // namespace simtcheck::fuzz
