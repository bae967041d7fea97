// Each operation on layouts against the model's tables, on the host and on the device.
#include "layout_cases.h"
#include "simtcheck/device/layout_algebra.h"

namespace simtcheck::layouts {
namespace {

using device::Layout;
using device::to_string;
using model::Table;

struct Operation {
  enum class Kind : uint8_t { coalesce, compose, complement, divide, repeat };

  __host__ __device__ Layout result() const {
    switch (kind) {
      case Kind::coalesce:
        return device::coalesce(a);
      case Kind::compose:
        return device::compose(a, b);
      case Kind::complement:
        return device::complement(a, shape[0]);
      case Kind::divide:
        return device::divide(a, b);
      default:
        return device::repeat(a, shape, rank);
    }
  }

  Kind kind;
  Layout a, b;
  int64_t shape[4];
  int rank;
};

// Writes the result and its last mode, its size, and then as many of its offsets as there is room for.
__global__ void tabulate_result(const __grid_constant__ Operation operation, Layout* whole, int64_t* out,
                                int64_t room) {
  const Layout result = operation.result();
  whole[0] = result;
  whole[1] = result.mode(result.rank() - 1);
  out[0] = result.size();
  for (int64_t i = 0; i < result.size() && i < room; ++i) out[1 + i] = result(i);
}

// A refusal passes unless `required`. Anything else must be the model's table. Returns the host's result.
Layout check(Case& c, const Operation& operation, const std::optional<Table>& expected, bool required) {
  const Layout result = operation.result();
  const std::string account = to_string(operation.a) + " and " + to_string(operation.b) + " give " + to_string(result);
  c.classify("refused", !result.ok());
  SIMTCHECK_ASSERT(result.ok() ? expected.has_value() : !required, account);
  Table table = table_of(result);
  if (result.ok()) {
    SIMTCHECK_EQUAL(table, *expected, account);
    SIMTCHECK_EQUAL(result.cosize(), *std::max_element(table.begin(), table.end()) + 1, account);
    SIMTCHECK_EQUAL(table_of(device::parse_layout(to_string(result))), table, account);
  }

  const Output<int64_t> out(table.size() + 1);
  const simtcheck::Buffer<Layout> whole(std::vector<Layout>(2));
  tabulate_result<<<1, 1>>>(operation, whole.data(), out.data(), result.size());
  const Layout on_device = whole.read()[0];
  SIMTCHECK_EQUAL(to_string(on_device), to_string(result), "on the device");  // Offsets do not show the nesting.
  SIMTCHECK_EQUAL(to_string(whole.read()[1]), to_string(result.mode(result.rank() - 1)), "on the device");
  SIMTCHECK_EQUAL(on_device.cosize(), result.cosize(), "on the device, ", account);
  table.insert(table.begin(), result.size());
  SIMTCHECK_EQUAL(out.read(), table, "on the device, ", account);
  return result;
}

int64_t draw_size_limit(Case& c) { return c.flag("large", 5) ? 4096 : 96; }

struct Drawn {
  Drawn(Case& c, const std::string& name, int64_t max_size)
      : modes(draw_modes(c, name, max_size)),
        grouped(c.integer<size_t>(name + "_nested_modes", 1, modes.size())),
        layout(to_layout(modes, grouped)),
        table(model::tabulate(modes)) {}

  model::Modes modes;
  size_t grouped;
  Layout layout;
  Table table;
};

SIMTCHECK_PROPERTY("layout/algebra-coalesce", c) {
  const Drawn a(c, "a", draw_size_limit(c));
  SIMTCHECK_EQUAL(table_of(a.layout), a.table);
  const Layout result = check(c, {Operation::Kind::coalesce, a.layout}, a.table, true);
  SIMTCHECK_EQUAL(result.leaves(), model::fewest_modes(a.table), to_string(result));
}

SIMTCHECK_PROPERTY("layout/algebra-compose", c) {
  const Drawn a(c, "a", draw_size_limit(c)), b(c, "b", std::ssize(a.table));
  const Layout result = check(c, {Operation::Kind::compose, a.layout, b.layout}, model::compose(a.table, b.table),
                              model::divides_evenly(a.modes, b.modes));
  if (!result.ok() || b.layout.rank() == 1) return;
  for (int i = 0; i < b.layout.rank(); ++i) SIMTCHECK_EQUAL(result.mode(i).size(), b.layout.mode(i).size(), "mode ", i);
}

SIMTCHECK_PROPERTY("layout/algebra-complement", c) {
  const Drawn a(c, "a", 48);
  int64_t span = 1;
  for (const model::Mode& mode : a.modes) span = std::max(span, mode.size * mode.stride);
  const int64_t extent = c.flag("any_extent", 20) ? c.integer("extent", -1, 500) : span * c.integer("spans", 1, 4);
  const std::optional<Table> expected = model::complement(a.table, extent);
  check(c, {Operation::Kind::complement, a.layout, {}, {extent}}, expected, expected.has_value());
}

SIMTCHECK_PROPERTY("layout/algebra-divide", c) {
  const Drawn a(c, "a", draw_size_limit(c)), tile(c, "tile", std::ssize(a.table));
  const std::optional<Table> expected = model::divide(a.table, tile.table);
  const Layout result = check(c, {Operation::Kind::divide, a.layout, tile.layout}, expected,
                              expected && model::divides_evenly(a.modes, tile.modes));
  if (!result.ok()) return;
  SIMTCHECK_EQUAL(result.rank(), 2);
  SIMTCHECK_EQUAL(table_of(result.mode(0)), *model::compose(a.table, tile.table), "within the first tile");
}

SIMTCHECK_PROPERTY("layout/algebra-repeat", c) {
  const model::Modes modes = draw_modes(c, "a", 24);
  Operation operation{Operation::Kind::repeat, to_layout(modes)};
  operation.rank = c.integer("rank", static_cast<int>(modes.size()), 4);
  const std::vector<int64_t> copies = c.integers<int64_t>("copies", operation.rank, 1, 3);
  std::vector<int64_t> sides(operation.rank, 1);
  for (size_t d = 0; d < modes.size(); ++d) sides[d] = modes[d].size;
  for (int d = 0; d < operation.rank; ++d) operation.shape[d] = sides[d] * copies[d];

  if (sides[0] > 1 && c.flag("uneven", 10)) {
    ++operation.shape[0];
    check(c, operation, std::nullopt, false);
  } else {
    check(c, operation, model::repeat(model::tabulate(modes), sides, copies), true);
  }
}

__global__ void make_layout(int64_t size, int64_t stride, Layout* made) { *made = Layout(size, stride); }

SIMTCHECK_PROPERTY("layout/algebra-limits", c, .cost = 10) {
  using enum device::LayoutFault;
  using Kind = Operation::Kind;
  constexpr int64_t kMost = Layout::kMaxSize;
  const int64_t excess = c.one_of("excess", {1, 2, 1000});
  const simtcheck::Buffer<Layout> made(std::vector<Layout>(2));
  const auto expect_leaf = [&](int64_t size, int64_t stride, device::LayoutFault fault) {
    make_layout<<<1, 1>>>(size, stride, made.data());
    SIMTCHECK_ASSERT(made.read()[0].fault() == fault, size, ":", stride);
  };
  expect_leaf(1 - excess, 1, bad_mode);
  expect_leaf(2, -excess, bad_mode);
  expect_leaf(kMost, 0, none);
  expect_leaf(kMost + excess, 0, too_large);
  expect_leaf(2, kMost - 1, none);
  expect_leaf(2, kMost - 1 + excess, too_large);

  const Scratch<int64_t> size(1);
  const auto expect = [&](const Operation& operation, const std::string& text) {
    tabulate_result<<<1, 1>>>(operation, made.data(), size.data(), 0);
    SIMTCHECK_EQUAL(to_string(made.read()[0]), text);
  };
  const std::string longest = std::to_string(kMost), refused = to_string(Layout::refused(too_large));
  expect({Kind::complement, {}, {}, {kMost}}, longest + ":1");
  expect({Kind::complement, {}, {}, {kMost + excess}}, refused);
  expect({Kind::repeat, {}, {}, {kMost}, 1}, "(1," + longest + "):(0,1)");
  expect({Kind::repeat, {}, {}, {kMost + excess}, 1}, refused);
  expect({Kind::compose, device::parse_layout("(2,3):(1,4)"), Layout(4, 0)}, "4:0");
}

__global__ void swizzle_twice(device::Swizzle swizzle, const uint32_t* offsets, uint32_t* once, uint32_t* twice) {
  once[threadIdx.x] = swizzle(offsets[threadIdx.x]);
  twice[threadIdx.x] = swizzle(once[threadIdx.x]);
}

SIMTCHECK_PROPERTY("layout/algebra-swizzle", c) {
  const int bits = c.integer("bits", 0, 5);
  const device::Swizzle swizzle{bits, c.integer("base", 0, 10), c.integer("shift", bits, 16)};
  SIMTCHECK_ASSERT(swizzle.ok());
  const Input<uint32_t> offsets(c.data<uint32_t>("offsets", 32));
  std::vector<int64_t> expected, on_host;
  for (const int64_t offset : offsets.values()) {
    expected.push_back(model::swizzle(offset, bits, swizzle.base, swizzle.shift));
    on_host.push_back(swizzle(offset));
  }
  const Output<uint32_t> once(32), twice(32);
  swizzle_twice<<<1, 32>>>(swizzle, offsets.data(), once.data(), twice.data());
  SIMTCHECK_EQUAL(on_host, expected);
  SIMTCHECK_EQUAL(once.read(), expected);
  SIMTCHECK_EQUAL(twice.read(), offsets.values());
}

}  // namespace
}  // namespace simtcheck::layouts
