#include "sim/journal/search_link.h"

#include <sys/socket.h>

#include <cerrno>

namespace simtcheck::sim {
namespace {

template <class Bytes, class Move>
bool move_all(Bytes bytes, Move move) {
  while (!bytes.empty()) {
    const ssize_t moved = move(bytes);
    if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
    if (moved > 0) bytes = bytes.subspan(moved);
  }
  return true;
}

}  // namespace

uint64_t doubts_key(const SearchNotes& notes) {
  uint64_t key = 0;
  for (const Refusal& doubt : notes.doubts) key += std::hash<std::string>()(doubt.message);
  return key;
}

bool send_bytes(int socket, std::span<const std::byte> bytes) {
  return move_all(bytes, [&](auto rest) { return send(socket, rest.data(), rest.size(), MSG_NOSIGNAL); });
}

bool receive_bytes(int socket, std::span<std::byte> bytes) {
  return move_all(bytes, [&](auto rest) { return recv(socket, rest.data(), rest.size(), 0); });
}

}  // namespace simtcheck::sim
