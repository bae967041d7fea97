#include "random_kernel.h"

#include <fmt/format.h>

#include <random>
#include <span>

namespace conformance {
namespace {

// In these patterns, a capital letter is a register picked at random from a pool:
//   H, W, L  integers of 16, 32 and 64 bits     F, D  f32 and f64     X  f16x2     P  a predicate
// K is a 32-bit constant, N a constant under 32, and M the mask of the lanes on this path. `(a|b)` picks one.
// Floating-point operations name their rounding, so that none is fused.
constexpr std::string_view kArithmetic[] = {
    "(add|sub|min|max|mul.lo|mul.hi).(s32|u32) W, W, (W|W|K);",
    "(add|sub|min|max|mul.lo|mul.hi).(s64|u64) L, L, (L|L|K);",
    "(add|sub|min|max|mul.lo|mul.hi).(s16|u16) H, H, H;",
    "(xor|xor|and|or).b32 W, W, (W|K);",
    "(xor|xor|and|or).b64 L, L, L;",
    "mad.(lo|hi).(s32|u32) W, W, (W|K), W;",
    "mad.wide.(s32|u32) L, W, W, L;",
    "mad.wide.(s16|u16) W, H, H, W;",
    "(shl.b32|shr.u32|shr.s32) W, W, N;",
    "and.b32 %r0, W, 63; (shl.b64|shr.u64|shr.s64) L, L, %r0;",
    "shf.(l|r).(wrap|clamp).b32 W, W, W, (W|N);",
    "shr.u32 %r0, W, N; or.b32 %r0, %r0, 1; (div|rem).u32 W, W, %r0;",
    "shr.u32 %r0, W, 9; or.b32 %r0, %r0, 1; (div|rem).s32 W, W, %r0;",
    "(popc|clz|brev|not).b32 W, W;",
    "bfe.(s32|u32) W, W, N, N;",
    "bfi.b32 W, W, W, N, N;",
    "prmt.b32 W, W, W, W;",
    "lop3.b32 W, W, W, W, (0x96|0xe8|0xca|0x1e);",
    "dp4a.(s32|u32).(s32|u32) W, W, W, W;",
    "add.cc.u32 W, W, W; addc.u32 W, W, W;",
    "mov.b64 L, {W, W};",
    "mov.b64 {%r0, %r1}, L; xor.b32 W, %r0, %r1;",
    "cvt.(s16|u16).(s32|u32) H, W;",
    "cvt.(s32|u32).(s16|u16) W, H;",
    "cvt.(s64|u64).(s32|u32) L, W;",
    "selp.b32 W, W, (W|K), P;",
    "selp.b64 L, L, L, P;",
    "selp.f32 F, F, F, P;",
    "(add|sub|mul).(rn|rn|rz|rm|rp)(|.ftz).f32 F, F, F;",
    "fma.(rn|rn|rz|rm|rp).f32 F, F, F, F;",
    "div.rn.f32 F, F, F;",
    "abs.f32 %r0, F; sqrt.rn.f32 F, %r0;",
    "cvt.(rn|rz).f32.(s32|u32) F, W;",
    "cvt.rn.f32.s16 F, H;",
    "cvt.(rni|rzi|rmi|rpi).(s32|u32).f32 W, F;",
    "cvt.rn.f16x2.f32 X, F, F;",
    "(add|sub|mul).rn.f16x2 X, X, X;",
    "fma.rn.f16x2 X, X, X, X;",
    "mov.b32 {%h0, %h1}, X; cvt.f32.f16 F, (%h0|%h1);",
    "(add|sub|mul).(rn|rn|rz|rm|rp).f64 D, D, D;",
    "fma.rn.f64 D, D, D, D;",
    "cvt.rn.f64.(s64|u64) D, L;",
    "cvt.f64.f32 D, F;",
    "cvt.rn.f32.f64 F, D;",
    "cvt.rzi.s64.f64 L, D;",
    "setp.(lt|ge|ne|gt).(s32|u32) P, W, W;",
    "setp.(lt|ge).(and|or|xor).s64 P, L, L, P;",
    "setp.(lt|geu|gt|leu).f32 P, F, F;",
    "setp.(lt|geu).f64 P, D, D;",
    "(and|or|xor).pred P, P, P;",
    "and.b32 %r0, W, 12; cvt.u64.u32 %rd0, %r0; add.u64 %rd0, %rd0, %array; st.local.b32 [%rd0], W;",
    "and.b32 %r0, W, 12; cvt.u64.u32 %rd0, %r0; add.u64 %rd0, %rd0, %array; ld.local.b32 W, [%rd0];",
    "and.b32 %r0, W, 56; cvt.u64.u32 %rd0, %r0; add.u64 %rd0, %rd0, %global; st.global.b64 [%rd0], L;",
    "and.b32 %r0, W, 62; cvt.u64.u32 %rd0, %r0; add.u64 %rd0, %rd0, %global; ld.global.(s16|u8) W, [%rd0];",
};

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long patterns take two lines.
constexpr std::string_view kCollectives[] = {
    "vote.sync.ballot.b32 %r0, P, M; xor.b32 W, W, %r0;",
    "vote.sync.(all|any|uni).pred P, P, M;",
    "redux.sync.(add|min|max).(s32|u32) %r0, W, M; add.u32 W, W, %r0;",
    "redux.sync.(xor|or|and).b32 %r0, W, M; add.u32 W, W, %r0;",
    "and.b32 %r0, W, 3; match.any.sync.b32 W, %r0, M;",
    // The source is the highest lane of the mask that a random word leaves, or this lane.
    "mov.u32 %r0, %lanemask_eq; lop3.b32 %r0, W, M, %r0, 0xea; bfind.u32 %r0, %r0; shfl.sync.idx.b32 W, W, %r0, 31, M;",
    "st.shared.b32 [%shared], W; bar.warp.sync M; bfind.u32 %r0, M; mad.lo.u32 %r0, %r0, 64, %warp_shared; "
    "ld.shared.b32 %r0, [%r0]; add.u32 W, W, %r0; bar.warp.sync M;",
};

// For where the whole block is on one path. Each leaves shared memory free for the next.
constexpr std::string_view kBlockWide[] = {
    "shfl.sync.(bfly|down).b32 W, W, N, 31, -1;",
    "shfl.sync.up.b32 W, W, N, 0, -1;",
    "bar.red.popc.u32 %r0, 1, P; add.u32 W, W, %r0;",
    "st.shared.b64 [%shared+8], L; bar.sync 0; and.b32 %r0, W, 0x1fc0; add.u32 %r0, %r0, %block_shared; ld.shared.b64 "
    "L, [%r0+8]; bar.sync 0;",
    "and.b32 %r0, W, 0x7c0; add.u32 %r0, %r0, %block_shared; red.shared.(add.u32|max.s32|xor.b32) [%r0+16], W; "
    "bar.sync 0; ld.shared.b32 %r0, [%shared+16]; xor.b32 W, W, %r0; bar.sync 0;",
};

// NOLINTEND(bugprone-suspicious-missing-comma)

struct Pool {
  char letter;
  std::string_view type, kind;
  int size;
  // The test for the floating-point pools, whose NaNs are stored as zero: the ISA leaves their payloads open.
  std::string_view nan_test = {};
};
constexpr Pool kPools[] = {{'H', "b16", "b16", 2},        {'W', "b32", "b32", 8},        {'L', "b64", "b64", 3},
                           {'F', "b32", "f32", 4, "f32"}, {'D', "b64", "f64", 2, "f64"}, {'X', "b32", "f16x2", 2},
                           {'P', "pred", "pred", 3}};
constexpr int kMaxDepth = 3;

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed), text_(fmt::format("// random kernel {}\n", seed)) {}

  std::string generate() {
    text_ += ".reg .b32 %mask<4>, %trips<4>;\n.reg .b64 %array;\n.local .align 16 .b32 array[4];\n";
    for (const Pool& pool : kPools) {
      text_ += fmt::format(".reg .{} %{}<{}>;\n", pool.type, pool.letter, pool.size);
      for (int i = 0; i < pool.size; ++i)
        text_ += fmt::format("mov.{} %{}{}, ${};\n", pool.type, pool.letter, i, pool.kind);
    }
    add("mov.b32 M, -1; mov.u64 %array, array; st.local.v4.b32 [%array], {W, W, W, W};", 0);
    block(0, true, 12 + below(12));
    for (const Pool& pool : kPools) {
      for (int i = 0; i < pool.size; ++i) store(pool, fmt::format("%{}{}", pool.letter, i));
    }
    return text_;
  }

 private:
  uint64_t below(uint64_t limit) { return random_() % limit; }
  std::string_view pick(std::span<const std::string_view> patterns) { return patterns[below(patterns.size())]; }

  void store(const Pool& pool, const std::string& name) {
    if (!pool.nan_test.empty())
      text_ += fmt::format("setp.nan.{0} %p0, {1}, {1}; @%p0 mov.{2} {1}, 0;\n", pool.nan_test, name, pool.type);
    text_ += fmt::format("mov.{} &{}, {};\n", pool.type, pool.kind, name);
  }

  std::string_view pick_alternative(std::string_view alternatives) {
    std::vector<std::string_view> choices;
    for (size_t start = 0; start <= alternatives.size(); start += choices.back().size() + 1) {
      choices.push_back(alternatives.substr(start, alternatives.find('|', start) - start));
    }
    return pick(choices);
  }

  std::string fill(char letter, int depth) {
    if (letter == 'K') return std::to_string(static_cast<int32_t>(random_()));
    if (letter == 'N') return std::to_string(below(32));
    if (letter == 'M') return fmt::format("%mask{}", depth);
    for (const Pool& pool : kPools) {
      if (letter == pool.letter) return fmt::format("%{}{}", letter, below(pool.size));
    }
    return {letter};
  }

  void add(std::string_view pattern, int depth) {
    for (size_t at = 0; at < pattern.size(); ++at) {
      std::string_view piece = pattern.substr(at, 1);
      if (piece == "(") {
        const size_t close = pattern.find(')', at);
        piece = pick_alternative(pattern.substr(at + 1, close - at - 1));
        at = close;
      }
      for (const char letter : piece) text_ += fill(letter, depth);
    }
    text_ += '\n';
  }

  void arithmetic(int depth) {
    const std::string_view pattern = pick(kArithmetic);
    const bool is_single = pattern.find(';') + 1 == pattern.size();
    if (is_single && below(6) == 0) add("@(|!)P", depth);
    add(pattern, depth);
  }

  void branch(int depth) {
    const int label = labels_++;
    add(below(2) == 0 ? "mov.pred %p0, P;"
                      : "xor.b32 %r0, W, %case; and.b32 %r0, %r0, (1|4|6|32); setp.eq.u32 %p0, %r0, 0;",
        depth);
    text_ += fmt::format("vote.sync.ballot.b32 %mask{}, %p0, %mask{};\n@!%p0 bra else{};\n", depth + 1, depth, label);
    block(depth + 1, false, 1 + below(5));
    text_ += fmt::format("bra end{0};\nelse{0}:\nxor.b32 %mask{1}, %mask{1}, %mask{2};\n", label, depth + 1, depth);
    block(depth + 1, false, below(5));
    text_ += fmt::format("end{}:\n", label);
  }

  // Lanes leave after their own number of trips, or when a predicate says so, unless the loop is uniform.
  void loop(int depth, bool uniform) {
    const int label = labels_++;
    const int inner = depth + 1;
    add(uniform ? "mov.u32 %r0, (1|2|3);" : "and.b32 %r0, W, (1|3|3|7);", depth);
    text_ +=
        fmt::format("mov.u32 %trips{0}, %r0;\nmov.b32 %mask{0}, %mask{1};\nloop{2}:\nsetp.ne.u32 %p0, %trips{0}, 0;\n",
                    inner, depth, label);
    if (!uniform && below(3) == 0) add("and.pred %p0, %p0, P;", depth);
    text_ += fmt::format("vote.sync.ballot.b32 %mask{0}, %p0, %mask{0};\n@!%p0 bra end{1};\n", inner, label);
    block(inner, uniform, 2 + below(5));
    text_ += fmt::format("sub.u32 %trips{0}, %trips{0}, 1;\nbra loop{1};\nend{1}:\n", inner, label);
  }

  void block(int depth, bool uniform, uint64_t statements) {
    for (uint64_t i = 0; i < statements; ++i) {
      const uint64_t choice = below(20);
      if (choice < 2 && depth < kMaxDepth) {
        branch(depth);
      } else if (choice < 4 && depth < kMaxDepth) {
        loop(depth, uniform && below(3) == 0);
      } else if (choice < 7) {
        add(pick(kCollectives), depth);
      } else if (choice < 9 && uniform) {
        add(pick(kBlockWide), depth);
      } else {
        arithmetic(depth);
      }
    }
  }

  std::mt19937_64 random_;
  std::string text_;
  int labels_ = 0;
};

}  // namespace

Form random_kernel(uint64_t seed) { return make_form(Generator(seed).generate(), {.cases = 256}); }

}  // namespace conformance
