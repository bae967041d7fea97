#include "sim/ptx/target.h"
#include "tests/reader/helpers.h"

namespace simtcheck::sim {
namespace {

using namespace std::string_literals;
using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

std::string replaced(const std::string& text, char from, const std::string& to) {
  std::string result;
  for (const char c : text) c == from ? result += to : result += c;
  return result;
}

std::string hex(const std::vector<std::byte>& bytes) {
  std::string text;
  for (const std::byte byte : bytes) text += fmt::format("{:02x}", static_cast<int>(byte));
  return text;
}

TEST(Ptx, ReadsEachFormOfOperand) {
  for (const auto& [written, meant] : Pairs{
           {"@!p ld.global.L1::evict_last.v2.u32 {a, _}, [b+-8];", "@!p ld.global.L1::evict_last.v2.u32 {a _} [b-8]"},
           {"st .shared .f32 [ 16 ] , -0f3F800000 ;", "st.shared.f32 [+16] 0fbf800000"},
           {"mov.f64 a, .5e1; mov.u64 a, table + 2*4;", "mov.f64 a 0d4014000000000000; mov.u64 a table+8"},
           {"setp.lt.and.u32 p|_, %tid.x, (WARP_SZ), !q;", "setp.lt.and.u32 p|_ %tid.x 32 !q"},
           {"vmad.s32.s32.s32 d, -a.b0, b.h1, c;", "vmad.s32.s32.s32 d !a/b0 b/h1 c"},
           {"call.uni (r), f,\n(\na,\n1\n), proto; call g, ();", "call.uni (r) f (a 1) proto; call g ()"},
           {"tex.2d.v4.f32.s32 {a,b,c,d}|p, [t, {x,y}];", "tex.2d.v4.f32.s32 {a b c d}|p (t {x y})"},
           {".local .u16 t[8]; ld.u16 a, t[3]; mov.u64 a, t[1];", "ld.u16 a [t+6]; mov.u64 a t+2"},
           {".reg .v2 .f32 v<2>; st.v2.f32 [a], v1; neg.f32 v0.g, v0.r;",
            "st.v2.f32 [a+0] {v1.x v1.y}; neg.f32 v0.y v0.x"},
           {"/* } */ future.op.32x32b; // {\n.pragma \"};\";", "future.op.32x32b"},
       }) {
    EXPECT_EQ(show(parse_kernel(written).body), meant);
  }
}

// The values are those that ptxas 13.0 puts in a cubin.
TEST(Ptx, FoldsConstantsAsPtxasDoes) {
  for (const auto& [expression, value] : Pairs{{"1+2*3<<1", "14"},
                                               {"1|2^3&4", "3"},
                                               {"-7/2", "-3"},
                                               {"-7 % 3", "0"},
                                               {"-1>>60", "-1"},
                                               {"(~0)>>60", "15"},
                                               {"(.u64)-1>>63", "1"},
                                               {"(1?-1:0U)<0", "1"},
                                               {"(1U<<1)-3<0", "0"},
                                               {"1<<65", "2"},
                                               {"1.5<2.0", "1"},
                                               {"017+0b11+0x10", "34"}}) {
    EXPECT_EQ(show(parse_kernel("op " + expression + ";").body), "op " + value) << expression;
  }
}

TEST(Ptx, MakesInnerNamesUnique) {
  const Parsed parsed = parse_kernel(
      ".reg .b32 r<9>; top: { op r1; .reg .b32 r<2>, t; op r1, r2, t; bra top; bra out; top: } "
      "{ .reg .pred t; top: { @t bra top; } } out: bra top;");
  EXPECT_EQ(show(parsed.body), "op r1; op r{1}1 r2 t{1}; bra top{1}; bra out; @t{2} bra top{2}; bra top");
  const std::map<std::string_view, uint32_t> labels{{"top", 0}, {"top{1}", 4}, {"top{2}", 4}, {"out", 5}};
  EXPECT_EQ(parsed.body.labels, labels);
  EXPECT_EQ(parsed.body.registers.at(1).name, "r{1}");
}

TEST(Ptx, RenamesBranchTargetsWithTheirScope) {
  const Parsed parsed = parse_kernel("{ list: .branchtargets L<2>, out; brx.idx i, list; L0: L1: } out:");
  EXPECT_EQ(show(parsed.body), "brx.idx i list{1}");
  EXPECT_EQ(parsed.body.branch_targets.at("list{1}"), (std::vector<std::string_view>{"L0{1}", "L1{1}", "out"}));
}

TEST(Ptx, LaysOutVariables) {
  const auto module =
      ptx::parse_module(kHeader +
                        ".extern .global .u16 rows[]; .visible .global .u16 rows[][2] = {{1}, {-2, 3}};"
                        ".const .align 16 .f32 one = 1.0; .global .u8 p[2] = {7, 0xFF00(generic(rows)+4)};");
  ASSERT_EQ(module->variables.size(), 3);
  EXPECT_EQ(module->variables[0].size, 8);
  EXPECT_EQ(hex(module->variables[0].initial), "0100feff0300");
  EXPECT_EQ(hex(module->variables[1].initial), "0000803f");
  EXPECT_EQ(module->variables[1].alignment, 16);
  const ptx::Relocation& byte = module->variables[2].relocations.at(0);
  EXPECT_EQ(std::tuple(byte.offset, byte.size, byte.shift, byte.symbol, byte.addend, byte.generic),
            std::tuple(1, 1, 8, "rows", 4, true));
}

TEST(Ptx, ADefinitionServesItsDeclarationsAndAliases) {
  const auto module = ptx::parse_module(kHeader + ".func f(); .func g(); .func f() { ret; } .func f(); .alias g, f;");
  ASSERT_EQ(module->functions.size(), 2);
  for (const ptx::Function& function : module->functions) EXPECT_EQ(function.body, "{ ret; }");
  EXPECT_EQ(module->functions[1].name, "g");
}

TEST(Ptx, ReadsTheSameHoweverItWasSaved) {
  const std::string text = read_file(SOURCE_DIR "/samples/hand_written.ptx");
  const Parsed clean(text);
  EXPECT_EQ(clean.function.required_threads, (std::array<uint32_t, 3>{32, 2, 1}));
  EXPECT_EQ(clean.function.parameters.at(0).alignment, 8);
  for (const std::string& saved : {replaced(text, '\n', "\r\n"), replaced(text, '\n', "\r"), replaced(text, ' ', " \t"),
                                   "\xEF\xBB\xBF" + text, text + std::string(3, '\0')}) {
    const Parsed parsed(saved);
    EXPECT_EQ(show(parsed.body), show(clean.body));
    EXPECT_EQ(parsed.body.statements.back().ptx_line, 47);
  }
}

TEST(Ptx, ReadsWhatNvccWrites) {
  for (const char* path : {BUILD_DIR "/lineinfo.ptx", BUILD_DIR "/debug.ptx"}) {
    const auto module = ptx::parse_module(read_file(path));
    for (const ptx::Function& function : module->functions)
      EXPECT_EQ(ptx::parse_body(*module, function).statements.empty(), function.body.empty()) << function.name;
    const auto kernel = std::ranges::find(module->functions, "sample", &ptx::Function::name);
    EXPECT_EQ(kernel->max_threads, (std::array<uint32_t, 3>{128, 1, 1}));
    EXPECT_TRUE(std::ranges::find(module->variables, "total", &ptx::Variable::name)->managed);
    EXPECT_EQ(ptx::is_debug_build(*module), std::string_view(path).ends_with("/debug.ptx"));
    EXPECT_EQ(module->files.size(), module->toolkit_files.size() + 1);
  }
}

TEST(Ptx, TheUsersLineIsTheInnermostOutsideTheToolkit) {
  const Parsed parsed(read_file(BUILD_DIR "/lineinfo.ptx"));
  const auto atomic = std::ranges::find(parsed.body.statements, "atom", &ptx::Statement::opcode);
  const SourceLine source = ptx::source_line(*parsed.module, parsed.function, parsed.body, *atomic);
  const std::string text = read_file(source.file);
  EXPECT_EQ(source.line, 1 + std::ranges::count(text.substr(0, text.find("The tests look for this line")), '\n'));
  EXPECT_EQ(source.function, "_Z11take_ticketPi");
}

TEST(Ptx, FallsBackOnTheToolkitsLineAndThenOnThePtxLine) {
  const Parsed parsed = parse_kernel("op\ta,\n b;\n.loc 1 7 1\n.loc 1 9 1, inlined_at 1 7 1\nop;",
                                     R"(.file 1 "/caf\303\251/include/cub/x.cuh")");
  const auto line_of = [&](size_t i) {
    const SourceLine s = ptx::source_line(*parsed.module, parsed.function, parsed.body, parsed.body.statements[i]);
    return fmt::format("{}:{} {}@{} {}", s.file, s.line, s.function, s.ptx_line, s.ptx_text);
  };
  EXPECT_EQ(line_of(0), ":0 k@5 op a, b;");
  EXPECT_EQ(line_of(1), "/café/include/cub/x.cuh:9 k@9 op;");
}

TEST(Ptx, KnowsToolkitHeadersUnderAnyPrefix) {
  for (const char* path :
       {"/usr/local/cuda/bin/../targets/x86_64-linux/include/sm_30_intrinsics.hpp",
        "/home/a/env/targets/sbsa-linux/include/cuda_fp16.hpp", "/v/site-packages/nvidia/cu13/bin/..//include/mma.h",
        "/usr/include/device_atomic_functions.hpp", "/apps/12.4/include/cuda/std/detail/libcxx/include/atomic",
        "/apps/12.4/include/crt/mma.hpp", "/p/_deps/cccl-src/cub/cub/block/block_scan.cuh", "/usr/include/c++/12/array",
        "/opt/k/include/Cuda/Kokkos_Cuda_Team.hpp"})
    EXPECT_TRUE(ptx::is_toolkit_header(path)) << path;
  for (const char* path : {"/p/cuda/include/queue.cuh", "/p/include/cuda/kernels.cuh", "/p/include/cuda_utils.h",
                           "/home/nvidia/cuda_demo/include/a.h", "/p/thrust/main.cu", "/p/Kokkos_app/force.hpp",
                           "/usr/local/cuda/include/../../../../a.cu"})
    EXPECT_FALSE(ptx::is_toolkit_header(path)) << path;
}

TEST(Ptx, NamesWhatIsWrongWithAModule) {
  for (const auto& [text, words] : Pairs{
           {"", "expected .version"},
           {"\xFF\xFE.\0v"s, "ASCII or UTF-8"},

           {".version 9.0 .target sm_90 .address_size 32", "address_size 64"},
           {kHeader + "#define N 4", "preprocessor"},
           {kHeader + ".entry k() {\nret;", "line 4: this '{' is never closed"},
           {kHeader + ".func f() {} .func f() {}", "f is defined twice"},
           {kHeader + ".global .u32 a[1] = {1, 2};", "longer than the array"},
           {kHeader + ".global .u32 a[1<<30][1<<30][1<<30];", "larger than"},
           {kHeader + ".global .align 3 .u32 a;", "power of two"},
       }) {
    EXPECT_TRUE(refuses([&, &text = text] { ptx::parse_module(text); }, words));
  }
}

TEST(Ptx, NamesWhatIsWrongWithABody) {
  for (const auto& [text, words] : Pairs{
           {"ret;\nadd a b;", "line 6: expected ';', but found 'b'"},
           {"op 1/0;", "division by zero"},
           {"op 18446744073709551616;", "64 bits"},
           {"op 0f3F80;", "8 hex digits"},
           {"L: L:", "defined twice"},
           {".reg .v2 .f32 v; op v.z;", "no field .z"},
           {".reg .b32 r<4194305>;", "more than 4194304 registers"},
           {".reg .v4 .b32 r<4097>;", "more than 4096 names"},
           {repeated("{", 64) + repeated("}", 64), "64 deep"},
           {"op " + repeated("(-", 100000) + ";", "64 deep"},
           {"op " + repeated("[a,", 100000) + ";", "64 deep"},
       }) {
    EXPECT_TRUE(refuses([&, &text = text] { parse_kernel(text); }, words));
  }
}

}  // namespace
}  // namespace simtcheck::sim
