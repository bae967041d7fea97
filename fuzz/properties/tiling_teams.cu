// Teams share out an inner box, and their barrier orders the members.
#include "simtcheck/device/team.cuh"
#include "tiling_visits.cuh"

namespace simtcheck::tiling {
namespace {

using device::Index;
using device::OnDevice;

// Each team has a stretch of `cells` words in each array.
template <int Rank>
struct VisitAsTeam {
  __host__ __device__ void operator()(const device::Team& team) const {
    const uint64_t first = team.league_rank() * cells;
    const CountVisit<Rank> count{box, visits + first};
    team.for_each(box, [&](const Index<Rank>& index) {
#ifdef __CUDA_ARCH__
      if (index[0] >= leave_at) asm volatile("exit;");
#endif
      members[first + count(index)] = team.rank();
    });
    team.barrier();
    // Reads what other members wrote.
    for (uint64_t cell = team.size() - 1 - team.rank(); cell + 1 < cells; cell += team.size()) {
      seen[first + cell] = members[first + cell];
    }
  }

  device::Range<Rank> box;
  uint64_t cells;
  uint32_t *visits, *members, *seen;
  int64_t leave_at = INT64_MAX;
};

SIMTCHECK_PROPERTY("tiling/teams-cover-once", c) {
  const Shape extents = draw_extents(c, c.one_of("rank", {1, 2, 3, 6}));
  const Shape begin = draw_begin(c, extents.size());
  const device::TeamRange teams{c.integer<uint64_t>("league_size", 0, 4, {1, 2}),
                                static_cast<unsigned>(c.size("team_size", 1, 256))};
  const unsigned host_threads = draw_host_threads(c);
  const bool on_host = host_threads > 0;

  const size_t cells = model::count_indices(extents) + 1, words = teams.league_size * cells;
  Words visits(words, on_host), members(words, on_host), seen(words, on_host);
  with_rank(extents.size(), [&]<int Rank>() {
    if constexpr (Rank != 4 && Rank != 5) {
      const VisitAsTeam<Rank> visit{to_range<Rank>(begin, extents), cells, visits.data(), members.data(), seen.data()};
      if (on_host) return device::for_each_team(device::HostThreads{host_threads}, teams, visit);
      device::for_each_team(OnDevice<256>{}, teams, visit);
    }
  });

  const std::vector<uint32_t> counters = visits.read();
  std::vector<uint32_t> expected;
  for (size_t team = 0; team < teams.league_size; ++team) {
    check_visits(c, std::span(counters).subspan(team * cells, cells), extents, Shape(extents.size(), 1));
    for (size_t cell = 0; cell + 1 < cells; ++cell) expected.push_back(on_host ? 0 : cell % teams.team_size);
    expected.push_back(0);
  }
  SIMTCHECK_EQUAL(seen.read(), expected, "the member at each index");
}

// Nothing could visit all of such a box, so the members leave when they have covered its start.
SIMTCHECK_PROPERTY("tiling/teams-long-box", c, .cost = 10) {
  constexpr size_t kStart = 100;
  const auto team_size = c.integer<unsigned>("team_size", 1, 8);
  const auto extent = c.integer<int64_t>("extent", int64_t{1} << 32, int64_t{1} << 40);
  Words visits(kStart, false), members(kStart, false);
  const VisitAsTeam<1> visit{
      device::range_of(Index<1>{extent}), kStart, visits.data(), members.data(), nullptr, kStart};
  device::for_each_team(OnDevice<256>{}, {1, team_size}, visit);
  SIMTCHECK_EQUAL(visits.read(), std::vector<uint32_t>(kStart, 1));
}

SIMTCHECK_PROPERTY("tiling/teams-refusals", c) {
  const auto excess = c.integer<unsigned>("excess", 1, 1000);
  const VisitAsTeam<1> never{};
  SIMTCHECK_REFUSED("team_size=0", device::for_each_team(OnDevice<256>{}, {1, 0}, never));
  SIMTCHECK_REFUSED("team_size=0", device::for_each_team(device::kSerial, {1, 0}, never));
  SIMTCHECK_REFUSED("from 1 to 256", device::for_each_team(OnDevice<256>{}, {1, 256 + excess}, never));
  SIMTCHECK_REFUSED("league_size=", device::for_each_team(OnDevice<256>{}, {uint64_t{INT32_MAX} + excess, 1}, never));
}

}  // namespace
}  // namespace simtcheck::tiling
