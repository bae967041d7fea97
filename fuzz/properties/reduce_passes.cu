// reduce() and Reducer against the model: results, grids, and the same bits every time.
#include <numeric>

#include "reduce_cases.h"
#include "simtcheck/device/reducer.cuh"

namespace simtcheck::properties {
namespace {

template <class T>
struct PassCase {
  explicit PassCase(Case& c)
      : op(draw_operator(c)), config(draw_config(c)), input(c, draw_length(c, shape(0).tile, most_blocks()), op) {}

  static std::optional<device::ReduceConfig> draw_config(Case& c) {
    if (c.flag("default_config", 5)) return std::nullopt;
    const uint32_t threads = draw_block_threads(c);
    const uint32_t blocks =
        c.flag("many_blocks", 30) ? c.size("max_blocks", 1, 2048, {threads}) : c.integer("max_blocks", 1, 4);
    return device::ReduceConfig{threads, blocks};
  }

  uint32_t most_blocks() const { return config ? config->max_blocks : 256; }

  model::ReductionShape shape(size_t n) const {
    if (config) return model::two_pass_shape(n, sizeof(T), config->block_threads, config->max_blocks);
    const bool large = n * sizeof(T) > size_t{32} << 20;
    return model::two_pass_shape(n, sizeof(T), large ? 512 : 256, large ? 4096 : 256);
  }

  // Calls reduce(op, n, output) on the whole input, then on part of it, then on the whole again, all with no wait.
  template <class Reduce>
  void check(Case& c, Reduce reduce) const {
    const size_t n = input.size();
    const bool reuse = c.flag("reuse", 25);
    const std::vector<size_t> lengths = reuse ? std::vector{n, c.size("part", 0, n), n} : std::vector{n};
    const Output<T> output(lengths.size());
    for (size_t i = 0; i < lengths.size(); ++i) {
      with_operator<device::Sum, device::Min, device::Max>(
          op, [&](auto device_op) { reduce(device_op, lengths[i], output.data() + i); });
    }
    const std::vector<T> results = output.read();
    for (size_t i = 0; i < lengths.size(); ++i) {
      const uint64_t height = shape(lengths[i]).height;
      SIMTCHECK_MATCHES(model::check_total(input.values().first(lengths[i]), op, results[i], height), "call ", i + 1);
    }
    SIMTCHECK_ASSERT(memcmp(&results.front(), &results.back(), sizeof(T)) == 0, "the result does not repeat");
    c.classify("several blocks", shape(n).blocks > 1);
    c.classify("several tiles a block", n > shape(n).blocks * shape(n).tile);
  }

  const model::Operator op;
  const std::optional<device::ReduceConfig> config;
  const ShiftedInput<T> input;
};

SIMTCHECK_PROPERTY("reduce/two-pass", c) {
  with_element_type(c, [&]<class T>(T) {
    const PassCase<T> setup(c);
    const device::ReducePlan plan = device::plan_reduce<T>(setup.input.size(), setup.config);
    SIMTCHECK_EQUAL(plan.blocks, setup.shape(setup.input.size()).blocks);
    const Scratch workspace(plan.workspace_bytes);
    setup.check(c, [&](auto op, size_t n, T* output) {
      device::reduce(setup.input.data(), n, output, op, {workspace.data(), workspace.bytes()}, nullptr, setup.config);
    });
  });
}

SIMTCHECK_PROPERTY("reduce/one-launch", c) {
  // The least that Reducer asks of a device.
  const std::string device = c.choice("device", {"whole", "one block, in order", "two blocks, in reverse"});
  if (device == "one block, in order") c.use_device({.max_resident_blocks = 1});
  if (device == "two blocks, in reverse")
    c.use_device({.max_resident_blocks = 2, .launch_order = LaunchOrder::reverse});
  with_element_type(c, [&]<class T>(T) {
    const PassCase<T> setup(c);
    const Scratch workspace(device::Reducer<T>::workspace_bytes(setup.input.size(), setup.config));
    const device::Reducer<T> reducer({workspace.data(), workspace.bytes()});
    setup.check(c, [&](auto op, size_t n, T* output) {
      reducer.reduce(setup.input.data(), n, output, op, nullptr, setup.config);
    });
  });
}

// Each call has its own input, so that a total left over from the one before would show.
template <class T>
void check_calls_in_a_row(uint32_t blocks, size_t calls) {
  const device::ReduceConfig config{.block_threads = 64, .max_blocks = blocks};
  const size_t n = blocks * model::two_pass_shape(0, sizeof(T), config.block_threads, blocks).tile;
  std::vector<T> values(calls * n);
  std::iota(values.begin(), values.end(), ~T{0} / 3);
  const Input<T> input(values);
  const Output<T> output(calls);
  const Scratch workspace(device::Reducer<T>::workspace_bytes(n, config));
  const device::Reducer<T> reducer({workspace.data(), workspace.bytes()});
  for (size_t call = 0; call < calls; ++call)
    reducer.reduce(input.data() + call * n, n, output.data() + call, device::Sum{}, nullptr, config);
  const std::vector<T> totals = output.read();
  for (size_t call = 0; call < calls; ++call) {
    SIMTCHECK_MATCHES(
        model::check_total(std::span<const T>(values).subspan(call * n, n), model::Operator::sum, totals[call], 0));
  }
}

// A lone tile has a kernel of its own, which loads whole vectors only if the tile is full and aligned.
SIMTCHECK_PROPERTY("reduce/one-full-tile", c, .exhaustive = true) {
  c.flag("wide") ? check_calls_in_a_row<uint64_t>(1, 2) : check_calls_in_a_row<uint32_t>(1, 2);
}

void check_reducer_up_to(Case& c, uint32_t most_blocks, size_t calls) {
  if (c.flag("two_blocks_in_any_order"))
    c.use_device({.max_resident_blocks = 2, .launch_order = LaunchOrder::shuffled});
  const auto blocks = c.integer<uint32_t>("blocks", 2, most_blocks);
  c.flag("wide") ? check_calls_in_a_row<uint64_t>(blocks, calls) : check_calls_in_a_row<uint32_t>(blocks, calls);
}

SIMTCHECK_PROPERTY("proof/reducer", c, .exhaustive = true) { check_reducer_up_to(c, 4, 2); }
SIMTCHECK_PROPERTY("long-proof/reducer", c, .exhaustive = true) { check_reducer_up_to(c, 5, 2); }

SIMTCHECK_PROPERTY("reduce/two-pass-refusals", c) {
  const size_t n = c.size("n", 513, 5000);
  const Scratch<float> input(n), output(1);
  const device::ReduceConfig good{.block_threads = 32, .max_blocks = c.integer<uint32_t>("max_blocks", 2, 64)};
  const Scratch scratch(device::plan_reduce<float>(n, good).workspace_bytes);
  const device::Workspace workspace{scratch.data(), scratch.bytes()};
  const auto reduce = [](const float* in, uint64_t count, float* out, device::Workspace space,
                         device::ReduceConfig config) {
    device::reduce(in, count, out, device::Sum{}, space, nullptr, config);
  };
  const auto threads = c.integer<uint32_t>("block_threads", 0, 2048, {1025, 1056});
  if (threads == 0 || threads % 32 != 0 || threads > 1024) {
    SIMTCHECK_REFUSED("reduce: block_threads=" + std::to_string(threads) + " must be a multiple of 32",
                      reduce(input.data(), n, output.data(), workspace, {threads, 1}));
  }
  const auto* const unaligned = reinterpret_cast<const float*>(scratch.data() + c.integer("skew", 1, 3));
  SIMTCHECK_REFUSED("max_blocks=0", reduce(input.data(), n, output.data(), workspace, {32, 0}));
  SIMTCHECK_REFUSED("input=null", reduce(nullptr, n, output.data(), workspace, good));
  SIMTCHECK_REFUSED("aligned to 4 bytes", reduce(unaligned, n, output.data(), workspace, good));
  SIMTCHECK_REFUSED("output=null", reduce(input.data(), n, nullptr, workspace, good));
  SIMTCHECK_REFUSED("fit in 64 bits", reduce(input.data(), (uint64_t{1} << 62) + n, output.data(), workspace, good));
  SIMTCHECK_REFUSED("workspace.bytes=",
                    reduce(input.data(), n, output.data(), {scratch.data(), scratch.bytes() - 1}, good));
  SIMTCHECK_REFUSED("Reducer: workspace.bytes=", device::Reducer<float>(workspace));
}

}  // namespace
}  // namespace simtcheck::properties
