#include "sim/decode/forks.h"

#include <algorithm>
#include <array>

namespace simtcheck::sim {
namespace {

std::optional<Fork> fork_at(const std::vector<Node>& nodes, const Forks& known, uint32_t branch) {
  constexpr int kLongestSide = 256;
  std::array<std::vector<uint32_t>, 2> paths{{{branch + 1}, {nodes[branch].targets.front()}}};
  for (int step = 0; step < 2 * kLongestSide; ++step) {
    std::vector<uint32_t>& path = paths[step % 2];
    const std::vector<uint32_t>& other = paths[1 - step % 2];
    const uint32_t at = path.back();
    if (const auto met = std::ranges::find(other, at); met != other.end()) {
      Fork fork{at, {other.begin(), met}};
      fork.sides.insert(fork.sides.end(), path.begin(), path.end() - 1);
      return fork;
    }
    if (is_pure(nodes[at])) {
      path.push_back(at + 1);
    } else if (nodes[at].flow == Flow::branch && !nodes[at].guard) {
      path.push_back(nodes[at].targets.front());
    } else if (const auto inner = known.find(at); inner != known.end()) {
      path.push_back(inner->second.join);
    }
  }
  return std::nullopt;
}

}  // namespace

// From the last, so that inner ones are known first. The second pass is for sides that were moved out of line.
Forks find_forks(const std::vector<Node>& nodes) {
  Forks forks;
  for (int pass = 0; pass < 2; ++pass) {
    for (auto at = static_cast<uint32_t>(nodes.size()); at-- > 0;) {
      if (nodes[at].flow != Flow::branch || !nodes[at].guard || forks.contains(at)) continue;
      if (std::optional<Fork> fork = fork_at(nodes, forks, at)) forks[at] = std::move(*fork);
    }
  }
  return forks;
}

}  // namespace simtcheck::sim
