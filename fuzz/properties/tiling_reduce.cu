// reduce_range visits each index exactly once, whatever the tile, the grid and the executor.
#include "simtcheck/device/reduce_range.cuh"
#include "tiling_visits.cuh"

namespace simtcheck::tiling {
namespace {

using device::Index;
using device::OnDevice;
using device::SumPlus;

template <int Rank>
struct AddCellNumber {
  __host__ __device__ void operator()(const Index<Rank>& index, uint32_t& total) const { total += count(index) + 1; }
  CountVisit<Rank> count;
};

void check_covers_once(Case& c, const Shape& extents) {
  const Shape begin = draw_begin(c, extents.size());
  const unsigned host_threads = draw_host_threads(c);
  const bool tiled = host_threads == 0 && c.flag("tiled");
  const Shape tile = tiled ? draw_sides(c, "tile", extents.size(), 1, 64, 64) : Shape(extents.size(), 1);
  const auto max_blocks = c.integer<uint32_t>("max_blocks", 1, 4096, {1, 2, 3, 5});

  const uint64_t indices = model::count_indices(extents);
  Words visits(indices + 1, host_threads > 0);
  uint32_t total = 0;
  with_rank(extents.size(), [&]<int Rank>() {
    const device::Range<Rank> range = to_range<Rank>(begin, extents);
    const AddCellNumber<Rank> add{{range, visits.data()}};
    if (host_threads > 0) {
      total = device::reduce_range(device::HostThreads{host_threads}, range, add, SumPlus<uint32_t>());
      return;
    }
    const device::RangeReduceConfig<Rank> config{to_index<Rank>(tile), max_blocks};
    const Scratch<> scratch(config.template workspace_bytes<uint32_t>());
    // Small blocks, so that small boxes take several blocks and several rounds.
    total = device::reduce_range(OnDevice<64>{}, range, add, SumPlus<uint32_t>(), {scratch.data(), scratch.bytes()},
                                 config);
  });
  check_visits(c, visits.read(), extents, tile);
  SIMTCHECK_EQUAL(total, static_cast<uint32_t>(indices * (indices + 1) / 2));
}

SIMTCHECK_PROPERTY("tiling/reduce-covers-once", c) { check_covers_once(c, draw_extents(c, draw_rank(c))); }

// One dimension compiles to code of its own.
SIMTCHECK_PROPERTY("tiling/reduce-covers-a-line", c) { check_covers_once(c, draw_extents(c, 1)); }

// Below half a million indices, few boxes have walks of a whole batch. Lines of about this length do.
SIMTCHECK_PROPERTY("tiling/reduce-covers-a-batch", c) {
  Shape extents(draw_rank(c), 1);
  extents[c.integer<size_t>("along", 0, extents.size() - 1)] = c.integer<int64_t>("extent", 470, 520);
  check_covers_once(c, extents);
}

struct AddProduct {
  __device__ void operator()(const Index<2>& index, uint64_t& total) const { total += (index[0] + 1) * (index[1] + 1); }
};

// Too large to count cell by cell: on a GPU, an extent or the volume may pass 2^32.
SIMTCHECK_PROPERTY("tiling/reduce-long-ranges", c, .cost = 50) {
  const auto most = static_cast<int64_t>(c.limit(1 << 22, c.flag("huge", 2) ? 1ULL << 33 : 1 << 24));
  const auto longer = c.integer<int64_t>("longer", 1, most, {most / 2 + 1, 100'003, 1021});
  const auto shorter = c.integer<int64_t>("shorter", 1, most / longer);
  const Index<2> extents = c.flag("longer_first") ? Index<2>{longer, shorter} : Index<2>{shorter, longer};
  c.classify("over 2^32 indices", longer * shorter > 1LL << 32);
  const Scratch<> scratch(device::RangeReduceConfig<2>{}.workspace_bytes<uint64_t>());
  const uint64_t total = device::reduce_range(OnDevice<>{}, device::range_of(extents), AddProduct{},
                                              SumPlus<uint64_t>(), {scratch.data(), scratch.bytes()});
  const auto triangle = [](uint64_t n) { return n % 2 == 0 ? n / 2 * (n + 1) : (n + 1) / 2 * n; };
  SIMTCHECK_EQUAL(total, triangle(longer) * triangle(shorter));
}

SIMTCHECK_PROPERTY("tiling/reduce-refusals", c) {
  using Config = device::RangeReduceConfig<2>;
  const device::Range<2> range{{}, {5, 3}};
  const AddCellNumber<2> never{{range, nullptr}};
  const SumPlus<uint32_t> sum;
  const Config config{.max_blocks = c.integer<uint32_t>("max_blocks", 1, 100)};
  const Scratch<uint32_t> scratch(config.max_blocks + 1);
  const device::Workspace enough{scratch.data(), scratch.bytes()};
  const auto run = [&](const device::Range<2>& box, device::Workspace workspace, const Config& settings) {
    device::reduce_range(OnDevice<64>{}, box, never, sum, workspace, settings);
  };
  SIMTCHECK_REFUSED("must not be below begin", run({{0, 4}, {5, 3}}, enough, config));
  SIMTCHECK_REFUSED("at most 2^30 tiles across", run({{}, {1LL << 31, 1LL << 31}}, enough, config));
  SIMTCHECK_REFUSED("workspace.bytes", run(range, {enough.data, enough.bytes - 1}, config));
  SIMTCHECK_REFUSED("workspace.data=null", run(range, {nullptr, enough.bytes}, config));
  SIMTCHECK_REFUSED("max_blocks=0", run(range, enough, {.max_blocks = 0}));
  SIMTCHECK_REFUSED("launch bound of 64", run(range, enough, {{13, 5}, config.max_blocks}));

  uint32_t on_host = 0;
  const auto into = [&](const device::View<uint32_t, 1>& result) {
    device::reduce_range(OnDevice<64>{}, range, never, sum, result, enough, config);
  };
  SIMTCHECK_REFUSED("view=total", into({"total", &on_host, {1}, device::Space::host}));
  SIMTCHECK_REFUSED("result.size=2", into({"total", scratch.data(), {2}, device::Space::device}));
}

}  // namespace
}  // namespace simtcheck::tiling
