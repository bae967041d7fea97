// wgmma, in every type and layout, dense and sparse.
#include <fmt/format.h>

#include "unit.h"

namespace conformance {
namespace {

constexpr uint32_t kThreads = 128;
constexpr uint32_t kBytesOfA = 12 << 10;
constexpr uint32_t kBytesOfB = 34 << 10;

struct Type {
  std::string name;
  int bits;
  int exponent_bits = 0;
};

const Type kF16{"f16", 16, 5}, kBf16{"bf16", 16, 8}, kTf32{"tf32", 32, 8}, kF32{"f32", 32, 8};
const Type kE4m3{"e4m3", 8, 4}, kE5m2{"e5m2", 8, 5}, kS8{"s8", 8}, kU8{"u8", 8}, kS32{"s32", 32}, kB1{"b1", 1};

enum class Values : uint8_t { near_one, tiny, zeros_too, any };

struct Layout {
  int swizzle = 128;  // 16 is none.
  bool transposed = false;
  uint32_t start = 0;
  uint64_t base_offset = 0;
};

struct Product {
  Type d, a, b;
  int n = 16;
  Values values = Values::near_one;
  bool a_in_registers = false;
  int selector = -1;  // Of a sparse one.
  Layout a_layout, b_layout;
  bool adds = true;
  int a_sign = 1, b_sign = 1;
  bool saturates = false;

  bool is_sparse() const { return selector >= 0; }
  int sums() const { return n * d.bits / 64; }
};

Words draw(std::mt19937& random, size_t count, const Type& type, Values values) {
  Words words = random_words(random, count);
  if (type.name == "s32" && values == Values::any) {
    for (uint32_t& word : words) word = 0x7fff'0000 + word % 0x2'0000;
  }
  if (type.exponent_bits == 0 || values == Values::any) return words;
  const int fraction_bits = type.bits - 1 - type.exponent_bits;
  const uint32_t field = ((1U << type.exponent_bits) - 1) << fraction_bits;
  const uint32_t lowest = values == Values::tiny ? 0 : (1U << (type.exponent_bits - 1)) - 6;
  for (uint32_t& word : words) {
    for (int shift = 0; shift < 32; shift += type.bits) {
      const uint32_t exponent = lowest + random() % (values == Values::tiny ? 3 : 10);
      word = (word & ~(field << shift)) | exponent << fraction_bits << shift;
      if (values == Values::zeros_too && random() % 4 != 0) word &= ~(((1U << (type.bits - 1)) - 1) << shift);
    }
  }
  return words;
}

// Each four bits name two of four places, in rising order. A tf32 takes two places.
uint32_t draw_metadata(std::mt19937& random, const Type& type) {
  constexpr uint32_t kPairs[] = {0b0100, 0b1110, 0b1000, 0b1100, 0b1001, 0b1101};
  uint32_t word = 0;
  for (int shift = 0; shift < 32; shift += 4) word |= kPairs[random() % (type.bits == 32 ? 2 : 6)] << shift;
  return word;
}

// All but the address. The two strides differ, so that a mix-up shows.
uint64_t descriptor_of(const Layout& layout, uint32_t place) {
  const uint64_t mode = layout.swizzle == 128 ? 1 : layout.swizzle == 64 ? 2 : layout.swizzle == 32 ? 3 : 0;
  const uint64_t stride = layout.swizzle == 128 ? 1024 : 512;
  const uint64_t leading = layout.swizzle == 16 ? 128 : 2048;
  return (place + layout.start) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | layout.base_offset << 49 | mode << 62;
}

std::string opcode_of(const Product& p) {
  return fmt::format("wgmma.mma_async{}.sync.aligned.m64n{}k{}{}.{}.{}.{}{}", p.is_sparse() ? ".sp" : "", p.n,
                     (p.is_sparse() ? 512 : 256) / p.a.bits, p.saturates ? ".satfinite" : "", p.d.name, p.a.name,
                     p.b.name, p.a.bits == 1 ? ".and.popc" : "");
}

std::string last_operands_of(const Product& p) {
  std::string text = p.is_sparse() ? fmt::format(", %r4, {}", p.selector) : "";
  text += p.adds ? ", 1" : ", 0";
  if (p.a.exponent_bits != 0) text += fmt::format(", {}, {}", p.a_sign, p.b_sign);
  if (p.a.bits == 16 && !p.a_in_registers) text += fmt::format(", {:d}", p.a_layout.transposed);
  return p.a.bits == 16 ? text + fmt::format(", {:d}", p.b_layout.transposed) : text;
}

void run(const Product& p, const Report& report) {
  constexpr int kFirstSum = 5;  // After A and its metadata.
  const auto words_for = [](const Layout& l) { return fmt::format("{}+{}/{}", l.swizzle, l.start, l.base_offset); };
  const std::string name =
      fmt::format("{} {}, {}{} values {}", opcode_of(p), p.a_in_registers ? "registers" : words_for(p.a_layout),
                  words_for(p.b_layout), last_operands_of(p), static_cast<int>(p.values));
  std::mt19937 random = random_for(name);
  const auto append = [](Words& to, const Words& more) { to.insert(to.end(), more.begin(), more.end()); };
  Words shared = draw(random, kBytesOfA / 4, p.a, p.values);
  append(shared, draw(random, kBytesOfB / 4, p.b, p.values));
  Words rows = draw(random, size_t{4} * kThreads, p.a, p.values);
  for (uint32_t thread = 0; thread < kThreads; ++thread) rows.push_back(draw_metadata(random, p.a));
  append(rows, draw(random, size_t{kThreads} * p.sums(), p.d, p.values));

  std::string body = copy_to_shared("%arg0", kBytesOfA + kBytesOfB) + "mad.wide.u32 %d2, %thread, 4, %arg1;\n";
  for (int row = 0; row < kFirstSum + p.sums(); ++row)
    body += fmt::format("ld.global.b32 %r{}, [%d2+{}];\n", row, row * kThreads * 4);
  body += fmt::format(R"(mov.u64 %d3, space;
bfe.u64 %d3, %d3, 4, 14;
add.u64 %d0, %d3, %arg2;
add.u64 %d1, %d3, %arg3;
wgmma.fence.sync.aligned;
{} {}, {}, %d1{};
wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
)",
                      opcode_of(p), register_list(kFirstSum, p.sums()), p.a_in_registers ? register_list(0, 4) : "%d0",
                      last_operands_of(p));
  for (int row = kFirstSum; row < kFirstSum + p.sums(); ++row)
    body += fmt::format("st.global.b32 [%d2+{}], %r{};\n", row * kThreads * 4, row);

  const DeviceWords operands(shared);
  const DeviceWords registers(rows);
  run_kernel(
      body,
      {argument(operands), argument(registers), descriptor_of(p.a_layout, 0), descriptor_of(p.b_layout, kBytesOfA)},
      kThreads, kBytesOfA + kBytesOfB);
  const Words after = registers.read();
  report(name, {after.begin() + ptrdiff_t{kFirstSum} * kThreads, after.end()});
}

void run_variants(const Product& plain, const Report& report) {
  const auto vary = [&](auto change) {
    Product product = plain;
    change(product);
    run(product, report);
  };
  for (const Values values : {Values::near_one, Values::tiny, Values::zeros_too, Values::any})
    vary([&](Product& p) { p.values = values, p.n = 64; });
  vary([](Product& p) { p.a_in_registers = true; });
  vary([](Product& p) { p.adds = false, p.n = 8; });
  if (plain.is_sparse() && plain.a.bits >= 16) vary([](Product& p) { p.selector = 1; });
  if (plain.a.exponent_bits != 0) vary([](Product& p) { p.a_sign = -1, p.values = Values::zeros_too; });
  if (plain.a.exponent_bits != 0) vary([](Product& p) { p.a_sign = p.b_sign = -1; });
  if (plain.a.exponent_bits == 0 && plain.a.bits == 8)
    vary([](Product& p) { p.saturates = true, p.values = Values::any; });
  if (plain.a.name != plain.b.name || plain.d.bits != 32) return;
  for (const int swizzle : {16, 32, 64, 128}) {
    for (const bool transposed : {false, true}) {
      if (transposed && plain.a.bits != 16) continue;
      vary([&](Product& p) { p.a_layout = p.b_layout = {swizzle, transposed}, p.n = 256; });
    }
  }
}

}  // namespace

void run_warpgroup_forms(const Report& report) {
  const std::vector<Product> products = {
      {kF32, kF16, kF16},   {kF16, kF16, kF16},   {kF32, kBf16, kBf16}, {kF32, kTf32, kTf32}, {kF32, kE4m3, kE4m3},
      {kF32, kE4m3, kE5m2}, {kF32, kE5m2, kE4m3}, {kF32, kE5m2, kE5m2}, {kF16, kE4m3, kE4m3}, {kF16, kE4m3, kE5m2},
      {kF16, kE5m2, kE4m3}, {kF16, kE5m2, kE5m2}, {kS32, kS8, kS8},     {kS32, kS8, kU8},     {kS32, kU8, kS8},
      {kS32, kU8, kU8},     {kS32, kB1, kB1}};
  for (Product product : products) {
    run_variants(product, report);
    product.selector = 0;
    if (product.a.bits != 1) run_variants(product, report);
  }
  // Operands that start inside a swizzle's pattern.
  for (const int swizzle : {32, 64, 128}) {
    for (const Layout& layout : std::vector<Layout>{{swizzle, false, 32},
                                                    {swizzle, false, 128},
                                                    {swizzle, false, 128, 1},
                                                    {swizzle, false, 384, 3},
                                                    {swizzle, true, 32},
                                                    {swizzle, true, 640, 5}})
      run({.d = kF32, .a = kF16, .b = kF16, .a_layout = layout, .b_layout = layout}, report);
  }
}

}  // namespace conformance
