// How a launcher has one process make many runs of a search, each from the first decision on.
//
// The launcher hands the program a socket for each job. At its first decision the program answers on each with a
// RunSummary that has nothing in it. From then on it takes a list of choices, and gives a summary and its alternatives.
#pragma once

#include <span>
#include <vector>

#include "sim/base/outcome.h"

namespace simtcheck::sim {

// "LAUNCHER FIRST_SOCKET SOCKETS". A program that the launcher did not start itself ignores it, since whatever did
// start it has checks that would not run again.
constexpr const char* kSearchVariable = "SIMTCHECK_SEARCH";

struct RunSummary {
  bool is_clean = false;  // If not, the launcher makes the run again from the start, to see what is wrong.
  bool abandoned = false;
  bool relies_on_launch_order = false;
  uint32_t last_forced = 0;
  uint64_t doubts = 0;  // See `doubts_key`.
};

uint64_t doubts_key(const SearchNotes& notes);

// These return false once the other end has closed.
bool send_bytes(int socket, std::span<const std::byte> bytes);
bool receive_bytes(int socket, std::span<std::byte> bytes);

template <class Item>
bool send_list(int socket, std::span<const Item> items) {
  const uint64_t count = items.size();
  return send_bytes(socket, std::as_bytes(std::span(&count, 1))) && send_bytes(socket, std::as_bytes(items));
}

template <class Item>
bool receive_list(int socket, std::vector<Item>& items) {
  uint64_t count = 0;
  if (!receive_bytes(socket, std::as_writable_bytes(std::span(&count, 1)))) return false;
  items.resize(count);
  return receive_bytes(socket, std::as_writable_bytes(std::span(items)));
}

}  // namespace simtcheck::sim
