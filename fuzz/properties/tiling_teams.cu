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
    team.for_each(box, [&](const Index<Rank>& index) { members[first + count(index)] = team.rank(); });
    team.barrier();
    // Reads what other members wrote.
    for (uint64_t cell = team.size() - 1 - team.rank(); cell + 1 < cells; cell += team.size()) {
      seen[first + cell] = members[first + cell];
    }
  }

  device::Range<Rank> box;
  uint64_t cells;
  uint32_t *visits, *members, *seen;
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

// Nothing could visit all of such a box, so each member leaves after a few indices.
struct VisitTheStart {
  __device__ void operator()(const device::Team& team) const {
    uint32_t& own = visits[team.rank()];
    team.for_each(device::range_of(Index<2>{extent, 2}), [&](const Index<2>& index) {
      const bool is_next = index[0] == team.rank() + own * team.size() && index[1] == 0;
      if (!is_next || ++own == enough) asm volatile("exit;");
    });
  }

  int64_t extent;
  uint32_t enough;
  uint32_t* visits;
};

SIMTCHECK_PROPERTY("tiling/teams-long-box", c, .cost = 10) {
  const auto members = c.integer<unsigned>("team_size", 1, 8);
  const auto extent = c.integer<int64_t>("extent", int64_t{1} << 32, int64_t{1} << 40);
  const Buffer<uint32_t> visits{std::vector<uint32_t>(members)};
  device::for_each_team(OnDevice<256>{}, {1, members}, VisitTheStart{extent, 20, visits.data()});
  SIMTCHECK_EQUAL(visits.read(), std::vector<uint32_t>(members, 20));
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
