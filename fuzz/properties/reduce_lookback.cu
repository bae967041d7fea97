// The look-back reduction and scans against the model: every output, every record, and any order of blocks.
#include <numeric>

#include "reduce_cases.h"
#include "simtcheck/device/lookback.cuh"

namespace simtcheck::properties {
namespace {

enum class Result : uint8_t { total, inclusive, exclusive };

Result draw_scan(Case& c) { return c.flag("exclusive") ? Result::exclusive : Result::inclusive; }

device::LookbackConfig draw_config(Case& c) {
  if (c.flag("default_config", 4)) return {};
  constexpr int kMostVectors = 14'000;  // What fits in an H100's shared memory.
  device::LookbackConfig config;
  config.block_threads = draw_block_threads(c);
  const int most = c.flag("long_runs", 10) ? std::min<int>(16, kMostVectors / config.block_threads) : 2;
  config.vectors_per_thread = c.integer("vectors_per_thread", 1, most);
  config.patience = c.one_of("patience", {0, 1, 4, 30});
  return config;
}

template <class T>
class LookbackCase {
 public:
  LookbackCase(Case& c, Result result)
      : result_(result),
        op_(draw_operator(c)),
        config_(draw_config(c)),
        input_(c, draw_length(c, shape(0).tile, 32), op_),
        output_shift_(c.flag("unaligned_output", 15) ? 1 : 0),
        workspace_(device::plan_lookback<T>(input_.size(), config_).workspace_bytes) {}

  // An inclusive sum of small tiles, with a short last one.
  LookbackCase(size_t tiles, uint32_t patience)
      : result_(Result::inclusive),
        op_(model::Operator::sum),
        config_{.block_threads = 32, .vectors_per_thread = 1, .patience = patience},
        input_(ramp(tiles * shape(0).tile - 1)),
        output_shift_(0),
        workspace_(device::plan_lookback<T>(input_.size(), config_).workspace_bytes) {}

  // Runs on the first n elements, and returns how often a block fell back. `twice` queues a call just before.
  uint64_t check(size_t n, bool twice = false) const {
    const model::ReductionShape expected = shape(n);
    const device::ReducePlan plan = device::plan_lookback<T>(n, config_);
    SIMTCHECK_EQUAL(plan.blocks, expected.blocks);
    const Output<T> output(output_shift_ + (result_ == Result::total ? 1 : n));
    if (twice) launch(n, output.data() + output_shift_);
    launch(n, output.data() + output_shift_);

    const std::vector<T> written = output.read();
    if (output_shift_ > 0) SIMTCHECK_ASSERT(memcmp(written.data(), std::string(8, 0x7f).data(), sizeof(T)) == 0);
    const std::span<const T> values = input_.values().first(n);
    const model::Prefixes prefixes = result_ == Result::total       ? model::Prefixes{.first = n}
                                     : result_ == Result::inclusive ? model::kInclusiveScan
                                                                    : model::kExclusiveScan;
    const auto results = std::span<const T>(written).subspan(output_shift_);
    SIMTCHECK_MATCHES(model::check_prefixes(values, op_, prefixes, results, expected.height));
    const auto cut = device::detail::cut_into_tiles(n, sizeof(T), config_, plan.blocks);
    const model::ReductionShape run =
        model::lookback_shape(n, sizeof(T), config_.block_threads, cut.vectors_per_thread);
    SIMTCHECK_EQUAL(cut.tiles, run.blocks);
    SIMTCHECK_ASSERT(run.height <= expected.height && cut.tiles * cut.record_bytes < plan.workspace_bytes);
    SIMTCHECK_MATCHES(model::check_prefixes<T>(values, op_, {run.tile, run.tile}, inclusive_records(cut), run.height),
                      "in the records");
    const uint64_t fallbacks = device::count_fallbacks(workspace(), plan);
    SIMTCHECK_ASSERT(fallbacks <= uint64_t{cut.tiles} * (cut.tiles - 1), fallbacks, " fallbacks");
    return fallbacks;
  }

  size_t size() const { return input_.size(); }
  uint64_t tiles() const { return shape(size()).blocks; }

 private:
  model::ReductionShape shape(size_t n) const {
    return model::lookback_shape(n, sizeof(T), config_.block_threads, config_.vectors_per_thread);
  }

  static std::vector<T> ramp(size_t n) {
    std::vector<T> values(n);
    std::iota(values.begin(), values.end(), T{1});
    return values;
  }

  device::Workspace workspace() const { return {workspace_.data(), workspace_.bytes()}; }

  void launch(size_t n, T* output) const {
    with_operator<device::Sum, device::Min, device::Max>(op_, [&]<class Op>(Op op) {
      auto* function = device::lookback_reduce<T, Op>;
      if (result_ == Result::inclusive) function = device::inclusive_scan<T, Op>;
      if (result_ == Result::exclusive) function = device::exclusive_scan<T, Op>;
      function(input_.data(), n, output, op, workspace(), nullptr, config_);
    });
  }

  std::vector<T> inclusive_records(device::detail::LookbackCut cut) const {
    std::vector<device::detail::TileRecord<T>> records(cut.tiles);
    SIMTCHECK_CUDA(cudaMemcpy2D(records.data(), sizeof(records[0]), workspace_.data(), cut.record_bytes,
                                sizeof(records[0]), cut.tiles, cudaMemcpyDeviceToHost));
    std::vector<T> values;
    for (const auto& record : records) {
      SIMTCHECK_ASSERT(record.settled().state == device::detail::TileState::inclusive, "record ", values.size());
      values.push_back(record.settled().value);
    }
    return values;
  }

  const Result result_;
  const model::Operator op_;
  const device::LookbackConfig config_;
  const ShiftedInput<T> input_;
  const size_t output_shift_;
  const Scratch<> workspace_;
};

// `must_fall_back` says that the first block to start is the last tile's, and that it runs alone.
void check_lookback(Case& c, Result result, bool must_fall_back = false) {
  with_element_type(c, [&]<class T>(T) {
    const LookbackCase<T> setup(c, result);
    if (c.flag("used_workspace", 20)) setup.check(c.size("earlier_n", 0, setup.size()));
    const uint64_t fallbacks = setup.check(setup.size(), c.flag("twice", 15));
    if (must_fall_back) SIMTCHECK_ASSERT(fallbacks >= setup.tiles() - 1, fallbacks, " fallbacks");
    c.classify("several tiles", setup.tiles() > 1);
    c.classify("over 32 tiles", setup.tiles() > 32);
    c.classify("fell back", fallbacks > 0);
  });
}

SIMTCHECK_PROPERTY("reduce/lookback-total", c) { check_lookback(c, Result::total); }

SIMTCHECK_PROPERTY("reduce/lookback-scan", c) { check_lookback(c, draw_scan(c)); }

SIMTCHECK_PROPERTY("reduce/lookback-any-order", c) {
  const bool worst = !c.flag("shuffled");
  const bool simulated = c.use_device({.max_resident_blocks = worst ? 1 : c.integer<uint32_t>("resident_blocks", 1, 6),
                                       .launch_order = worst ? LaunchOrder::reverse : LaunchOrder::shuffled});
  check_lookback(c, c.flag("scan") ? draw_scan(c) : Result::total, simulated && worst);
}

void check_scan_of(Case& c, size_t tiles, uint32_t patience, size_t calls) {
  c.use_device(
      {.max_resident_blocks = c.integer<uint32_t>("resident_blocks", 1, tiles), .launch_order = LaunchOrder::shuffled});
  const auto check = [&]<class T>(T) {
    const LookbackCase<T> setup(tiles, patience);
    setup.check(setup.size(), calls == 2);
  };
  c.flag("wide") ? check(uint64_t{}) : check(uint32_t{});
}

SIMTCHECK_PROPERTY("proof/scan", c, .exhaustive = true) { check_scan_of(c, 3, c.integer("patience", 0, 1), 1); }
SIMTCHECK_PROPERTY("proof/scan-twice", c, .exhaustive = true) { check_scan_of(c, 2, 0, 2); }

SIMTCHECK_PROPERTY("reduce/lookback-refusals", c) {
  const size_t n = c.size("n", 1, 5000);
  const Scratch<float> memory(2 * n);
  float* const input = memory.data();
  float* const output = input + n;
  const Scratch scratch(device::plan_lookback<float>(n).workspace_bytes);
  const device::Workspace workspace{scratch.data(), scratch.bytes()};
  const auto scan = [&](const float* in, float* out, device::Workspace space, device::LookbackConfig config = {}) {
    device::inclusive_scan(in, n, out, device::Sum{}, space, nullptr, config);
  };
  const auto vectors = c.flag("no_vectors") ? 0 : c.integer<uint32_t>("vectors_per_thread", 17, UINT32_MAX);
  const auto threads = c.one_of<uint32_t>("block_threads", {0, 1, 31, 33, 1023, 1056});
  SIMTCHECK_REFUSED("inclusive_scan: vectors_per_thread=" + std::to_string(vectors) + " must be from 1 to 16",
                    scan(input, output, workspace, {32, vectors}));
  SIMTCHECK_REFUSED("block_threads=", scan(input, output, workspace, {threads, 1}));
  SIMTCHECK_REFUSED("shared memory", scan(input, output, workspace, {1024, 16}));
  SIMTCHECK_REFUSED("input=null", scan(nullptr, output, workspace));
  SIMTCHECK_REFUSED("output=null", scan(input, nullptr, workspace));
  SIMTCHECK_REFUSED("workspace.bytes=", scan(input, output, {scratch.data(), scratch.bytes() - 1}));
  float* const within = input + c.size("overlap_at", 0, n - 1);
  SIMTCHECK_REFUSED("overlapping", scan(input, within, workspace));
  SIMTCHECK_REFUSED("overlapping", scan(within, input, workspace));
  SIMTCHECK_REFUSED("n=", device::plan_lookback<float>((uint64_t{1} << 50) + n));
}

}  // namespace
}  // namespace simtcheck::properties
