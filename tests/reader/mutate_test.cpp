#include "sim/mutate/mutate.h"

#include "sim/mutate/changes.h"
#include "sim/mutate/written.h"
#include "tests/reader/helpers.h"

namespace simtcheck::sim {
namespace {

const std::string kFiles = ".file 1 \"/p/build/../a.cu\"\n.file 2 \"/t/include/cub/block.cuh\"";

std::string ids_in(const Parsed& parsed) {
  std::string ids;
  for (const Mutant& mutant : list_mutants(*parsed.module, parsed.function, parsed.body))
    ids += (ids.empty() ? "" : " ") + mutant.id;
  return ids;
}

bool plant(const std::string& id, Parsed& parsed) {
  return apply_mutant(id, *parsed.module, parsed.function, parsed.body);
}

TEST(Mutate, MakesEachChange) {
  std::set<std::string> made;
  for (const auto& [change, before, after] : std::vector<std::array<std::string, 3>>{
           {"drop-barrier", "bar.sync 0; bar.warp.sync -1;", "bar.warp.sync -1"},
           {"drop-syncwarp", "bar.sync 0; bar.warp.sync -1;", "bar.sync 0"},
           {"drop-fence", "membar.gl; fence.sc.gpu; fence.proxy.async;", "fence.proxy.async"},
           {"drop-wait", "cp.async.commit_group; cp.async.wait_group 0;", "cp.async.commit_group"},
           {"drop-grid-wait", "griddepcontrol.wait; griddepcontrol.launch_dependents;",
            "griddepcontrol.launch_dependents"},
           {"drop-acquire", "ld.acquire.gpu; atom.acq_rel.add;", "ld.relaxed.gpu; atom.release.add"},
           {"drop-release", "st.release.gpu; atom.acq_rel.add;", "st.relaxed.gpu; atom.acquire.add"},
           {"plain-access", "ld.volatile.u32; st.relaxed.gpu.u32;", "ld.u32; st.u32"},
           {"narrow-scope", "membar.gl; atom.add; ld.acquire.sys;", "membar.cta; atom.cta.add; ld.cta.acquire"},
           {"swap-atomic", "atom.max.s32; red.or.b32;", "atom.min.s32; red.and.b32"},
           {"move-bound", "setp.lt.s32; setp.ge.u64; setp.lt.f32;", "setp.le.s32; setp.gt.u64; setp.lt.f32"},
           {"negate-equality", "setp.eq.s32; setp.neu.f32;", "setp.ne.s32; setp.equ.f32"},
           {"swap-add", "add.s32 a, b, 1; sub.f32 a, b, c;", "sub.s32 a b 1; add.f32 a b c"},
           {"swap-min", "min.u32 a, b, c;", "max.u32 a b c"},
           {"swap-and", "and.pred a, b, c;", "or.pred a b c"},
           {"swap-divide", "div.u32 a, b, c; div.rn.f32 a, b, c;", "rem.u32 a b c; div.rn.f32 a b c"},
           {"swap-shift", "shr.s64 a, b, 2;", "shl.b64 a b 2"},
           {"multiply-to-add", "mul.lo.s32 a, b, c;", "add.s32 a b c"},
           {"drop-addend", "fma.rn.f32 a, b, c, d;", "mul.rn.f32 a b c"},
       }) {
    Parsed parsed = parse_kernel(".loc 1 7 1\n" + before, kFiles);
    EXPECT_TRUE(plant("/p/a.cu:7:" + change, parsed)) << change;
    EXPECT_EQ(show(parsed.body), after);
    made.insert(change);
  }
  EXPECT_EQ(made.size(), all_changes().size());
}

TEST(Mutate, HitsEveryCopyOfItsLineAndKeepsLabelsInPlace) {
  Parsed parsed =
      parse_kernel(".loc 1 7 1\na: bar.sync 0;\n.loc 1 8 1\nb: bar.sync 1;\n.loc 1 7 1\nbar.sync 0; c: ret;", kFiles);
  EXPECT_EQ(ids_in(parsed), "/p/a.cu:7:drop-barrier /p/a.cu:8:drop-barrier");
  for (const char* other : {"/p/a.cu:9:drop-barrier", "/p/a.cu:7:drop-fence", "nonsense"})
    EXPECT_FALSE(plant(other, parsed));
  EXPECT_TRUE(plant("/p/a.cu:7:drop-barrier", parsed));
  EXPECT_EQ(show(parsed.body), "bar.sync 1; ret");
  EXPECT_EQ(parsed.body.labels, (std::map<std::string_view, uint32_t>{{"a", 0}, {"b", 0}, {"c", 1}}));
}

TEST(Mutate, TouchesToolkitCodeOnlyWhereItSynchronisesAUsersLine) {
  const std::string code = "\nbar.sync 0; add.s32 a, b, c;\n";
  EXPECT_EQ(ids_in(parse_kernel(".loc 2 50 1" + code, kFiles)), "");
  EXPECT_EQ(ids_in(parse_kernel(".loc 1 7 1\n.loc 2 50 1, inlined_at 1 7 1" + code, kFiles)), "/p/a.cu:7:drop-barrier");
}

TEST(Mutate, LeavesOutAddressesAndPlainlyEquivalentMutants) {
  EXPECT_EQ(ids_in(parse_kernel("add.s64 p, q, i; ld.u32 a, [p]; add.s32 a, b, 0; and.b32 a, b, b; atom.shared.add; "
                                "fence.sc.cta;")),
            "k@5:drop-fence");
}

TEST(Mutate, LeavesOutTheCompilersShortcutForDivision) {
  EXPECT_EQ(ids_in(parse_kernel("or.b64 t, a, b; and.b64 h, t, -4294967296; setp.eq.s64 p, h, 0; @p bra narrow; "
                                "div.u64 q, a, b;")),
            "k@5:swap-divide");
}

TEST(Mutate, LeavesOutOperatorsThatOnlyTheCompilerWrote) {
  const std::string path = BUILD_DIR "/written.cu";
  std::ofstream(path) << "return p->a;  // a + b\r\nx = f(a,\r\n  b - 1);\r\nSTEP(x);\r\n";
  const auto written = [](const std::string& file, uint32_t line, const char* change) {
    return is_written({.id = fmt::format("{}:{}:{}", file, line, change), .source = {file, line}});
  };
  EXPECT_FALSE(written(path, 1, "swap-add"));
  EXPECT_TRUE(written(path, 1, "drop-fence"));
  EXPECT_TRUE(written(path, 2, "swap-add"));
  EXPECT_FALSE(written(path, 2, "swap-shift"));
  EXPECT_TRUE(written(path, 4, "swap-shift"));
  EXPECT_TRUE(written(path + ".missing", 1, "swap-add"));
}

}  // namespace
}  // namespace simtcheck::sim
