// Uses what 0.1.0 installed: each header by name, and its functions, classes, fields and default arguments.
#include <simtcheck/buffer.h>
#include <simtcheck/case.h>
#include <simtcheck/checks.h>
#include <simtcheck/device/error.h>
#include <simtcheck/device/fragment_layouts.h>
#include <simtcheck/device/layout.h>
#include <simtcheck/device/layout_algebra.h>
#include <simtcheck/device/layout_text.h>
#include <simtcheck/device/operators.h>
#include <simtcheck/device/peer_arguments.h>
#include <simtcheck/device/range.h>
#include <simtcheck/device/reduce_plan.h>
#include <simtcheck/device/row_max.h>
#include <simtcheck/device/scheduler_plan.h>
#include <simtcheck/device/sum_plus.h>
#include <simtcheck/device/symmetric_heap.h>
#include <simtcheck/device/tile_chooser.h>
#include <simtcheck/device/tiled_copy.h>
#include <simtcheck/device/view.h>
#include <simtcheck/device/workspace.h>
#include <simtcheck/model/error_bound.h>
#include <simtcheck/model/exactly_once.h>
#include <simtcheck/model/fragments.h>
#include <simtcheck/model/layout.h>
#include <simtcheck/model/mismatch.h>
#include <simtcheck/model/peers.h>
#include <simtcheck/model/pictures.h>
#include <simtcheck/model/reduce.h>
#include <simtcheck/model/scheduler.h>
#include <simtcheck/model/tiling.h>
#include <simtcheck/pool.h>
#include <simtcheck/property.h>
#include <simtcheck/simtcheck.h>
#include <simtcheck/simulator.h>

#include <simtcheck/device/block_reduce.cuh>
#include <simtcheck/device/executors.cuh>
#include <simtcheck/device/for_each.cuh>
#include <simtcheck/device/lookback.cuh>
#include <simtcheck/device/peer_exchange.cuh>
#include <simtcheck/device/peer_partition.cuh>
#include <simtcheck/device/reduce.cuh>
#include <simtcheck/device/reduce_range.cuh>
#include <simtcheck/device/reducer.cuh>
#include <simtcheck/device/scheduler.cuh>
#include <simtcheck/device/scheduler_work.cuh>
#include <simtcheck/device/team.cuh>
#include <simtcheck/device/tiled_copy.cuh>
#include <simtcheck/device/tiled_mma.cuh>

namespace device = simtcheck::device;
namespace model = simtcheck::model;
using simtcheck::Buffer;
using simtcheck::Input;
using simtcheck::Output;
using simtcheck::Scratch;
using Words = std::vector<uint32_t>;

namespace {

device::Workspace workspace_in(const Scratch<>& scratch) { return {.data = scratch.data(), .bytes = scratch.bytes()}; }

model::Table table_of(const device::Layout& layout) {
  model::Table table(layout.size());
  for (int64_t i = 0; i < layout.size(); ++i) table[i] = layout(i);
  return table;
}

void expect_holdings(const device::Layout& layout, int rows, const model::Holdings& holdings) {
  const auto threads = static_cast<int64_t>(holdings.size());
  for (int64_t i = 0; i < layout.size(); ++i) {
    const model::Element element = holdings[i % threads][i / threads];
    SIMTCHECK_EQUAL(layout(i), element.row + rows * element.column);
  }
}

__global__ void extremes(uint32_t* out) {
  __shared__ device::BlockReduceStorage<uint32_t> storage;
  const uint32_t least = device::block_all_reduce(threadIdx.x + 5, device::Min{}, storage);
  const uint32_t most = device::block_reduce(threadIdx.x + least, device::Max{}, storage);
  if (threadIdx.x == 0) *out = most;
}

void check_buffers(simtcheck::Case& c) {
  const bool simulated =
      c.use_device({.multiprocessors = 2, .max_resident_blocks = 1, .launch_order = simtcheck::LaunchOrder::shuffled});
  c.start_profile();
  const int threads = c.ragged_block_size("threads", 100);
  Output<uint32_t> out(1);
  extremes<<<1, threads>>>(out.data());
  SIMTCHECK_CUDA(cudaGetLastError());
  SIMTCHECK_EQUAL(out.read(), Words{threads + 4U}, "with ", threads, " threads");

  const simtcheck::Profile profile = c.profile().value();
  const simtcheck::Counts counts = profile.total("extremes");
  const simtcheck::Profile::Line& line = profile.lines.at(0);
  SIMTCHECK_ASSERT(simulated && line.kernel.find("extremes") != std::string::npos && !line.ptx.empty());
  SIMTCHECK_ASSERT(line.file.empty() == (line.line == 0) && line.counts.instructions <= profile.total().instructions);
  SIMTCHECK_ASSERT(counts.global_requests == 1 && counts.global_sectors == 1 && counts.bank_conflicts == 0);
  SIMTCHECK_ASSERT(counts.idle_lanes > 0 && counts.shared_requests > 0 && counts.lane_loads > 0 &&
                   counts.lane_stores > 0);

  out.poison();
  SIMTCHECK_EQUAL(out.read()[0], 0x7f7f7f7f);
  out.write({7});
  SIMTCHECK_ASSERT(out.read()[0] == 7 && out.size() == 1 && out.bytes() == 4);
}

const simtcheck::Property kBuffers("buffers", check_buffers, simtcheck::PropertyOptions{.cost = 2});

struct CountVisit {
  __host__ __device__ void operator()(const device::Index<2>& index) const { ++visits[index]; }
  device::View<uint32_t, 2> visits;
};

using Dual = device::Dual<float, 1>;

struct AddVisits {
  __host__ __device__ void operator()(const device::Index<2>& index, Dual& sum) const {
    sum += Dual(visits(index[0], index[1]));
    sum.derivatives[0] += 2;
  }
  device::View<const uint32_t, 2, device::Order::left, device::Aliasing::none> visits;
};

struct CountByTeam {
  __host__ __device__ void operator()(const device::Team& team) const {
    uint32_t own = 0;
    team.for_each(device::Range<1>{.begin = {3}, .end = {53}}, [&](const device::Index<1>&) { ++own; });
    team.barrier();
    const uint32_t all = team.reduce(own);
    if (team.rank() == team.size() - 1) totals(team.league_rank()) = all;
  }
  device::View<uint32_t, 1> totals;
};

struct Work {
  __device__ void run(device::Task task) const {
    if (threadIdx.x == 0 && task.processor < 2) seen[task.id] = task.payload;
  }
  __device__ void produce(device::QueueWriter& writer) const {
    while (writer.room() > 0 && writer.push(writer.next_id() + 100 * writer.queue())) writer.publish();
  }
  uint32_t* seen;
};

__constant__ device::PeerArguments peer_arguments;

__global__ void greet_self(device::Arenas arenas, device::Mailbox mailbox) {
  device::PeerList list;
  device::partition_peers<device::Branches::with>({.remote = 0b110, .peers = peer_arguments.peers}, 0, list);
  device::send(arenas, mailbox, 0, &list.count, 1, 2);
  *peer_arguments.result = static_cast<float>(*device::receive(arenas, mailbox, 0, 2) + list.peers[1]);
}

// Multiplies the 16x8 tile at `source` by the transpose of its top half.
__global__ void square(device::TiledCopy copy, const uint16_t* source, float* out) {
  __shared__ alignas(16) uint16_t stage[16 * 8];
  float sums[4] = {};
  device::run_stages(
      copy.stages, 1, [&](uint64_t, unsigned) { device::start_copy(copy, source, 8, stage); },
      [&](uint64_t, unsigned) {
        const device::Fragment<2> a = device::load_matrices<2, false>(
            copy, stage, [](unsigned m) { return device::Corner{.row = 8 * m, .column = 0}; });
        device::mma_m16n8k8<__half>(sums, a.pairs[0], a.pairs[1], a.pairs[0]);
      });
  device::for_each_vector(copy, [&](unsigned row, unsigned column) { out[row + column] = sums[0]; });
}

}  // namespace

SIMTCHECK_PROPERTY("reductions", c) {
  const size_t n = c.size("n", 0, c.limit(2000, 100000), {128});
  const Input<uint32_t> in(c.data<uint32_t>("values", n, 0, 99));
  const device::ReduceConfig config{.block_threads = 32, .max_blocks = 3};
  const device::ReducePlan plan = device::plan_reduce<uint32_t>(in.size(), config);
  const model::ReductionShape shape = model::two_pass_shape(n, 4, plan.block_threads, config.max_blocks);
  SIMTCHECK_EQUAL(plan.blocks, shape.blocks);
  SIMTCHECK_EQUAL(shape.tile, 512);
  const device::LookbackConfig tiles{.block_threads = 32, .vectors_per_thread = 1, .patience = 4};
  const device::ReducePlan scan_plan = device::plan_lookback<uint32_t>(n, tiles);
  SIMTCHECK_EQUAL(scan_plan.blocks, model::lookback_shape(n, 4, 32, 1).blocks);

  const Scratch<> scratch(scan_plan.workspace_bytes + device::Reducer<uint32_t>::workspace_bytes(n, config));
  const device::Workspace workspace = workspace_in(scratch);
  Output<uint32_t> totals(4), scan(n);
  device::reduce(in.data(), n, totals.data(), device::Sum{}, workspace);
  device::reduce(in.data(), n, totals.data() + 1, device::Sum{}, workspace, nullptr, config);
  device::Reducer<uint32_t>(workspace).reduce(in.data(), n, totals.data() + 2, device::Sum{}, nullptr, config);
  device::lookback_reduce(in.data(), n, totals.data() + 3, device::Sum{}, workspace);
  for (const uint32_t total : totals.read())
    SIMTCHECK_MATCHES(model::check_total<uint32_t>(in.values(), model::Operator::sum, total, shape.height));

  device::inclusive_scan(in.data(), n, scan.data(), device::Sum{}, workspace, nullptr, tiles);
  SIMTCHECK_MATCHES(
      model::check_prefixes<uint32_t>(in.values(), model::Operator::sum, model::kInclusiveScan, scan.read(), 0));
  c.classify("fallback", device::count_fallbacks(workspace, scan_plan) > 0);
  device::exclusive_scan(in.data(), n, scan.data(), device::Sum{}, workspace);
  SIMTCHECK_MATCHES(
      model::check_prefixes<uint32_t>(in.values(), model::Operator::sum, model::kExclusiveScan, scan.read(), 0));
}

SIMTCHECK_PROPERTY("floats", c, .cost = 2) {
  const Input<float> matrix(c.awkward_data<float>("matrix", 512));
  Output<float> maxima(2);
  device::row_max(matrix.data(), maxima.data(), 2, 256);
  SIMTCHECK_SAME_BITS(maxima.read(), model::row_maxima(matrix.values(), 256));
  maxima.poison();
  device::row_max(matrix.data(), maxima.data(), 2, device::WorkingWarps{.warps = 1, .items = 8}, nullptr);
  SIMTCHECK_SAME_BITS(maxima.read(), model::row_maxima(matrix.values(), 256));

  const std::vector<double> terms{1, -2, 4};
  model::WideSum sum(terms);
  sum.add(c.choice<double>("term", {{"eight", 8.0}}));
  SIMTCHECK_ASSERT(sum.value() == 11 && sum.magnitude() == 15 && sum.whole() && sum.distance_to(10) == 1);
  SIMTCHECK_ASSERT(!model::check_sum(11.0, sum, sum.terms()) && model::check_sum(12.0F, sum, 4));
  const model::Mismatch least = model::check_total<double>(terms, model::Operator::min, -2, 0);
  SIMTCHECK_ASSERT(!least && model::check_total<double>(terms, model::Operator::max, -2, 0));
  SIMTCHECK_NEAR(device::Max{}(device::Max::identity<float>(), 0.5F), 0.4, 0.2);
}

SIMTCHECK_PROPERTY("errors", c, .cost = 8) {
  SIMTCHECK_REFUSED("block_threads", device::plan_reduce<float>(1, device::ReduceConfig{.block_threads = 33}));
  static_assert(std::is_base_of_v<std::invalid_argument, device::InvalidArgument>);
  cudaError_t code = cudaSuccess;
  try {
    device::check_cuda(cudaErrorInvalidValue, "a call");
  } catch (const device::CudaError& error) {
    code = error.code();
  }
  SIMTCHECK_EQUAL(code, cudaErrorInvalidValue);
}

SIMTCHECK_PROPERTY("ranges", c) {
  const device::Index<2> extents{c.integer("width", 1, 40, {32, 33}), c.integer("height", 1, 9)};
  const device::Range<2> range = device::range_of(extents);
  const device::Array<uint32_t, 2> visits("visits", extents), on_host("copy", extents, device::Space::host);
  device::for_each(device::OnDevice<>{}, range, CountVisit{visits.view()});
  device::deep_copy(on_host.view(), visits.view());
  const std::span<const uint32_t> counts(on_host.view().data(), on_host.view().size());
  SIMTCHECK_MATCHES(model::check_exactly_once(counts));
  SIMTCHECK_ASSERT(model::check_exactly_once(counts, [](size_t) { return false; }));

  const device::RangeReduceConfig<2> config{.tile = {4, 2}, .max_blocks = 2};
  const Scratch<> scratch(config.workspace_bytes<Dual>());
  const device::SumPlus<Dual> reducer(Dual(1));
  const device::OnDevice<128> executor{.stream = nullptr};
  device::for_each(executor, range, CountVisit{visits.view()}, device::Index<2>{8, 2});
  const Dual sum =
      device::reduce_range(executor, range, AddVisits{visits.view()}, reducer, workspace_in(scratch), config);
  SIMTCHECK_ASSERT(sum.value == 2 * counts.size() + 1 && sum.derivatives[0] == 2 * counts.size());
  const device::Array<Dual, 1> result("result", {1}, device::Space::pinned);
  device::reduce_range(executor, range, AddVisits{visits.view()}, reducer, result.view(), workspace_in(scratch),
                       config);
  SIMTCHECK_CUDA(cudaDeviceSynchronize());
  device::for_each(device::HostThreads{.count = 2}, range, CountVisit{on_host.view()});
  SIMTCHECK_EQUAL(device::reduce_range(device::kSerial, range, AddVisits{on_host.view()}, reducer).value,
                  result.view()(0).value);

  Buffer<uint32_t> totals(Words(2));
  const device::TeamRange teams{.league_size = 2, .team_size = 7};
  device::for_each_team(executor, teams, CountByTeam{{"totals", totals.data(), {2}, device::Space::device}});
  Words host_totals(2);
  device::for_each_team(device::kSerial, teams, CountByTeam{{"totals", host_totals.data(), {2}, device::Space::host}});
  SIMTCHECK_ASSERT(totals.read() == host_totals && host_totals == Words(2, 50));
}

SIMTCHECK_PROPERTY("tiles", c) {
  const device::Index<2> extents{c.integer("width", 1, 60), 6};
  const model::Shape box{extents[0], extents[1]}, base{32, 4};
  const auto shape = [](const device::Index<2>& index) { return model::Shape(index.values, index.values + 2); };
  const device::Index<2> tile = device::choose_tile(extents);
  SIMTCHECK_EQUAL(shape(tile), model::cost_tile(box, base));
  SIMTCHECK_EQUAL(shape(device::choose_tile(extents, device::Chooser::fill)), model::fill_tile(box, base));
  SIMTCHECK_EQUAL(shape(device::choose_tile(extents, device::Chooser::divisible, {32, 4})),
                  model::divisible_tile(box, base));
  SIMTCHECK_EQUAL(device::lanes(extents, tile), model::lanes(box, shape(tile)));
  SIMTCHECK_ASSERT(device::to_string(device::default_base<2>()) == "(32,4)" && device::kMaxRank >= 6);

  const device::Array<char, 2, device::Order::right> array("array", extents, device::Space::host);
  std::vector<int64_t> offsets;
  model::for_each_index(box, [&](const model::Shape& at) { offsets.push_back(array.view().offset({at[0], at[1]})); });
  SIMTCHECK_EQUAL(offsets, model::view_offsets(box, false));
  SIMTCHECK_ASSERT(array.view().extents() == extents && array.view().space() == device::Space::host);
  const model::Owner last = model::owners(box, box).back();
  SIMTCHECK_ASSERT(last.tile == 0 && last.thread == model::count_indices(box) - 1);
  for (const std::string& picture :
       {model::draw_tiling(array.view().label(), box, base),
        model::draw_coverage("array", box, base, Words(offsets.size(), 1)), model::draw_layout("array", offsets, 6),
        model::draw_thread_values("array", offsets, 6, 6)})
    SIMTCHECK_ASSERT(picture.find("<svg") != std::string::npos && offsets.size() < model::kMaxCells);
}

SIMTCHECK_PROPERTY("layouts", c, .cost = 8) {
  constexpr device::Layout a = device::nest(device::Layout(4, 6), device::Layout(6, 1)), tile(2, 1);
  static_assert(a.ok() && a.rank() == 2 && a.leaves() == 2 && a.cosize() == 24 && a.mode(1).leaf(0).stride == 1);
  const model::Modes modes{{.size = 4, .stride = 6}, {6, 1}};
  const model::Table table = model::tabulate(modes);
  SIMTCHECK_EQUAL(table_of(device::parse_layout(device::to_string(a))), table);
  SIMTCHECK_EQUAL(device::coalesce(a).leaves(), model::fewest_modes(table));
  SIMTCHECK_EQUAL(table_of(device::compose(a, tile)), model::compose(table, {0, 1}).value());
  SIMTCHECK_EQUAL(table_of(device::complement(tile, 8)), model::complement({0, 1}, 8).value());
  SIMTCHECK_EQUAL(table_of(device::divide(a, tile)), model::divide(table, {0, 1}).value());
  SIMTCHECK_EQUAL(table_of(device::repeat(a, {8, 6})), model::repeat(table, {4, 6}, {2, 1}));
  SIMTCHECK_ASSERT(model::divides_evenly(modes, {{2, 1}}) && device::Layout::kMaxLeaves >= 16);
  SIMTCHECK_ASSERT(device::compose(tile, a).fault() == device::LayoutFault::out_of_domain);
  SIMTCHECK_REFUSED("mine", device::checked(device::Layout::refused(device::LayoutFault::uneven), "mine"));
  const device::Swizzle swizzle{.bits = 2, .base = 3, .shift = 3};
  SIMTCHECK_ASSERT(swizzle.ok() && swizzle(200) == model::swizzle(200, 2, 3, 3));

  expect_holdings(device::mma_ac_layout(), 16, model::mma_ac_holdings());
  expect_holdings(device::mma_b_layout(), 8, model::mma_b_holdings());
  expect_holdings(device::mma_b_layout(), 8, model::ldmatrix_holdings(false));
  expect_holdings(device::tiled_mma_c_layout(), 64, model::tiled_mma_c_holdings());
  SIMTCHECK_EQUAL(model::bank_passes({0, 128, 4}), 2);
}

SIMTCHECK_PROPERTY("tensor-cores", c, .cost = 4) {
  const std::vector<int> a = c.data<int>("a", 64 * 8, -3, 3), b = c.data<int>("b", 32 * 8, -3, 3);
  const auto bits = [](const std::vector<int>& values) {
    std::vector<uint16_t> halves(values.size());
    std::ranges::transform(values, halves.begin(), model::bf16_bits);
    return halves;
  };
  const Input<uint16_t> left(bits(a)), right(bits(b));
  Output<float> product(64 * 32);
  device::tiled_mma(reinterpret_cast<const __nv_bfloat16*>(left.data()),
                    reinterpret_cast<const __nv_bfloat16*>(right.data()), product.data(),
                    device::MmaShape{.m = 64, .n = 32, .k = 8});
  SIMTCHECK_EQUAL(product.read(), model::multiply_transposed(a, b, 64, 32, 8));

  const device::TiledCopy copy{
      .rows = 16, .columns = 8, .thread_rows = 16, .thread_columns = 1, .vector_bytes = 16, .swizzle = {}, .stages = 1};
  SIMTCHECK_ASSERT(copy.threads() == 16 && copy.shared_bytes() == 256 && copy.shared_offset(1, 2) == 10);
  expect_holdings(copy.thread_values(), 16, model::copy_holdings(16, 8, 16, 1, static_cast<int>(copy.vector())));
  const Input<uint16_t> twos(std::vector<uint16_t>(copy.elements(), model::f16_bits(2)));
  device::validate(copy);
  device::validate(copy, twos.data(), 8);
  Output<float> sums(16);
  square<<<1, 32>>>(copy, twos.data(), sums.data());
  SIMTCHECK_EQUAL(sums.read(), std::vector<float>(16, 32));
}

SIMTCHECK_PROPERTY("scheduler", c, .cost = 4) {
  const device::SchedulerPlan plan{.mode = device::SchedulerMode::streamed,
                                   .processors = 2,
                                   .local = {{.capacity = 2, .count = 2}},
                                   .global = {{1, 1}},
                                   .bound = 3,
                                   .successors = {},
                                   .lookahead = c.flag("lookahead")};
  const Scratch<> scratch(device::Scheduler::workspace_bytes(plan));
  const device::Scheduler scheduler(plan, workspace_in(scratch));
  Output<uint32_t> payloads(3), seen(3);
  scheduler.launch(Work{seen.data()}, payloads.data());
  const device::SchedulerReport report = scheduler.report();
  SIMTCHECK_EQUAL(seen.read(), Words{0, 1, 2 + 100 * device::kLocalQueues});
  SIMTCHECK_ASSERT(report.dispatched == 3 && report.bound == 3 && report.overruns == 0 && report.heads == report.tails);
  SIMTCHECK_EQUAL(report.tasks_run.at(0) + report.tasks_run.at(1), 3);
  static_assert(device::kMaxProcessors >= 1024 && device::kMaxGlobalQueues >= 4096 && device::kProcessorThreads == 128);
  static_assert(device::SchedulerMode::prefilled != device::SchedulerMode::chained);

  const model::ModelQueue queue{.capacity = 3, .tasks = 2, .withheld = 1, .streamed = true, .predecessors = {}};
  const model::SchedulerJob job{.processors = 2, .lookahead = plan.lookahead, .queues = {queue}, .salt = 1};
  const model::SchedulerTrace trace = model::step_protocol(job, 1).value();
  SIMTCHECK_MATCHES(model::check_trace(job, trace));
  const model::TaskSlot slot = model::list_slots(job).at(1);
  SIMTCHECK_ASSERT(slot.queue == 0 && slot.published && slot.payload == trace.payloads[1] &&
                   trace.runs == Words{1, 1, 0});
}

SIMTCHECK_PROPERTY("peers", c, .cost = 4) {
  const Scratch<> storage(device::SymmetricHeap::storage_bytes(2, 1024));
  device::SymmetricHeap heap(storage.data(), storage.bytes(), 2, 1024);
  model::IntervalHeap intervals(1024);
  const device::SymmetricHeap::Offset data = heap.allocate_zeroed(8);
  SIMTCHECK_ASSERT(data == intervals.allocate(8, 16) && heap.size_of(data) == intervals.in_use().at(0).bytes);
  const device::Mailbox mailbox{.inbox = *heap.allocate(8, 64), .flag = *heap.allocate_zeroed(4)};
  const device::Arenas arenas = heap.arenas();
  SIMTCHECK_CUDA(cudaMemset(arenas.at(0, *data), 1, 8));
  device::ring_exchange<32>(heap, *data, mailbox, 1);
  uint32_t moved = 0;
  SIMTCHECK_CUDA(cudaMemcpy(&moved, arenas.at<uint32_t>(arenas.peers - 1, *data), 4, cudaMemcpyDeviceToHost));
  SIMTCHECK_EQUAL(moved, 0x01010101);

  Output<float> result(1);
  device::upload(peer_arguments, device::validated({.heap = arenas.first,
                                                    .flags = arenas.at<uint32_t>(0, mailbox.flag),
                                                    .result = result.data(),
                                                    .peers = 3,
                                                    .rank = 0,
                                                    .remote_present = 1,
                                                    .processing_rate = 1}));
  greet_self<<<1, 1>>>(arenas, mailbox);
  SIMTCHECK_EQUAL(result.read()[0], 4.0F);
  heap.free(data);
  SIMTCHECK_ASSERT(intervals.free(*data));

  Output<device::TimedPeerList> lists(2);
  device::time_partition<device::Branches::without>(device::PeerFlags{0b110, 3}, 2, lists.data());
  const device::PeerList local = lists.read()[1].list;
  SIMTCHECK_EQUAL(std::vector<int>(local.peers, local.peers + local.count),
                  model::peers_served({false, true, true}, 1));
}

SIMTCHECK_PROPERTY("pool", c, .cost = 8) {
  const Scratch<uint32_t> pool(64);
  simtcheck::mark_allocated(pool.data(), 4);
  simtcheck::mark_allocated(pool.data() + 32, 4, nullptr);
  for (uint32_t* block : {pool.data(), pool.data() + 32}) extremes<<<1, 32>>>(block);
  simtcheck::mark_freed(pool.data() + 32, nullptr);
  uint32_t most = 0;
  SIMTCHECK_CUDA(cudaMemcpy(&most, pool.data(), 4, cudaMemcpyDeviceToHost));
  simtcheck::mark_freed(pool.data());
  SIMTCHECK_EQUAL(most, 36);
}
