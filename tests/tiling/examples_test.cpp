// Worked examples, with those of docs/library/tiling.md and layouts.md. They pin the library and the model alike,
// which the properties only compare with each other.
#include <gtest/gtest.h>

#include "simtcheck/device/layout_algebra.h"
#include "simtcheck/device/layout_text.h"
#include "simtcheck/device/tile_chooser.h"
#include "simtcheck/model/exactly_once.h"
#include "simtcheck/model/fragments.h"
#include "simtcheck/model/layout.h"
#include "simtcheck/model/tiling.h"

namespace simtcheck::device {
namespace {

template <int Rank>
void expect_choice(const Index<Rank>& extents, Chooser chooser, const Index<Rank>& tile, uint64_t launched) {
  EXPECT_EQ(to_string(choose_tile(extents, chooser)), to_string(tile));
  EXPECT_EQ(lanes(extents, tile), launched);
  const auto shape = [](const Index<Rank>& index) { return model::Shape(index.values, index.values + Rank); };
  const auto choose = std::array{model::fill_tile, model::divisible_tile, model::cost_tile}[static_cast<int>(chooser)];
  EXPECT_EQ(choose(shape(extents), shape(default_base<Rank>())), shape(tile));
}

TEST(Choosers, GiveTheDocumentedTiles) {
  expect_choice<3>({10, 6, 6}, Chooser::fill, {3, 6, 6}, 512);
  expect_choice<2>({131, 137}, Chooser::divisible, {1, 1}, 574'304);
  expect_choice<2>({131, 137}, Chooser::cost, {19, 5}, 18'816);
  expect_choice<2>({100, 6}, Chooser::divisible, {20, 6}, 640);
  expect_choice<2>({100, 6}, Chooser::cost, {21, 6}, 640);
  expect_choice<5>({64, 32, 6, 6, 6}, Chooser::divisible, {32, 2, 2, 1, 1}, 442'368);
  expect_choice<5>({64, 32, 6, 6, 6}, Chooser::cost, {32, 2, 2, 1, 1}, 442'368);
}

static_assert(compose(nest(Layout(4, 8), Layout(8, 1)), Layout(8, 2))(3) == 17, "the algebra runs at compile time");
static_assert(Swizzle{3, 3, 3}(64) == 72);

TEST(Layouts, GiveTheDocumentedResults) {
  EXPECT_EQ(model::tabulate({{2, 3}, {3, 1}}), (model::Table{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(to_string(coalesce(parse_layout("(2,1,6):(1,6,2)"))), "12:1");
  EXPECT_EQ(to_string(compose(parse_layout("(4,8):(8,1)"), {8, 2})), "(2,4):(16,1)");
  EXPECT_EQ(to_string(complement({4, 3}, 24)), "(3,2):(1,12)");
  EXPECT_EQ(to_string(divide({24, 1}, {4, 3})), "(4,(3,2)):(3,(1,12))");
  EXPECT_EQ(to_string(repeat(parse_layout("(8,8):(8,1)"), {16, 8})), "((8,2),8):((8,64),1)");
}

TEST(Layouts, RefuseACarryBetweenModes) {
  // Leaf by leaf this gives (2,2):(16,16), whose last offset is 32. The right one is 1.
  EXPECT_EQ(compose(parse_layout("(4,8):(8,1)"), parse_layout("(2,2):(2,2)")).fault(), LayoutFault::uneven);
}

TEST(Layouts, PassARefusalOn) {
  const Layout refused = complement({4, 3}, 25);
  EXPECT_EQ(coalesce(compose({8, 1}, nest(refused, Layout(2, 1)))).fault(), LayoutFault::uneven);
  EXPECT_THROW(checked(refused), InvalidArgument);
  EXPECT_EQ(repeat({2, Layout::kMaxSize / 2}, {8}).fault(), LayoutFault::too_large);
}

TEST(LayoutText, IgnoresSpacing) {
  EXPECT_EQ(to_string(parse_layout(" ( ( _8 ,2),\t8 ) :\r\n((8, 64),1)\r\n")), "((8,2),8):((8,64),1)");
}

TEST(LayoutText, RefusesWhatIsNoLayout) {
  const std::string many = "(1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1)", deep(100'000, '(');
  const std::string too_many = many + ":" + many, too_deep = deep + ":" + deep;
  for (const std::string& text : std::vector<std::string>{
           "", "4", "4:", "(2,3):(1)", "(2,3:(1,2", "():()", "0:1", "2:-1", "2:1 x", "2:99999999999999999999",
           "(4294967296,4294967296):(0,0)", "3:4611686018427387904", too_many, too_deep}) {
    EXPECT_THROW(parse_layout(text), InvalidArgument) << text.substr(0, 40);
  }
}

TEST(Fragments, FollowThePtxFormulas) {
  const model::Holdings holdings = model::mma_ac_holdings();
  for (int lane = 0; lane < 32; ++lane) {
    for (int i = 0; i < 4; ++i) {
      EXPECT_EQ(holdings[lane][i].row, lane / 4 + 8 * (i / 2));
      EXPECT_EQ(holdings[lane][i].column, 2 * (lane % 4) + i % 2);
    }
  }
}

TEST(ExactlyOnce, NamesEachKindOfMiscount) {
  using Counts = std::vector<uint32_t>;
  EXPECT_EQ(model::check_exactly_once(Counts{1, 1}), std::nullopt);
  EXPECT_EQ(model::check_exactly_once(Counts{0, 2, 0, 1}, [](size_t i) { return i < 3; }),
            "2 missed: 0, 2; 1 repeated: 1 (2 times); 1 stray: 3");
  EXPECT_EQ(model::check_exactly_once(Counts(9)), "9 missed: 0, 1, 2, 3, ...");
}

}  // namespace
}  // namespace simtcheck::device
