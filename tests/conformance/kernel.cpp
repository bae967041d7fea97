#include "kernel.h"

#include <fmt/format.h>

#include "operands.h"

namespace conformance {
namespace {

constexpr std::string_view kPrologue = R"(
  .reg .pred %p<8>, %skip;
  .reg .b16 %h<8>;
  .reg .b32 %r<16>, %thread, %case, %lane, %shared, %warp_shared, %block_shared;
  .reg .b64 %rd<8>, %in, %out, %global, %warp_global, %block_global;
  .reg .b128 %q<3>;
  mov.u32 %thread, %tid.x;
  mov.u32 %lane, %laneid;
  mov.u32 %case, %ctaid.x;
  mad.lo.u32 %case, %case, 128, %thread;
  ld.param.u64 %in, [inputs];
  ld.param.u64 %out, [outputs];
  mad.wide.u32 %in, %case, 8, %in;
  mad.wide.u32 %out, %case, 8, %out;
)";

constexpr std::string_view kGlobalMemory = R"(
  ld.param.u64 %global, [memory];
  cvta.to.global.u64 %global, %global;
  mad.wide.u32 %global, %case, 64, %global;
  mad.wide.s32 %warp_global, %lane, -64, %global;
  mad.wide.s32 %block_global, %thread, -64, %global;
)";

constexpr std::string_view kSharedMemory = R"(
  .shared .align 128 .b8 tile[8192];
  mov.u32 %block_shared, tile;
  mad.lo.s32 %shared, %thread, 64, %block_shared;
  mad.lo.s32 %warp_shared, %lane, -64, %shared;
  ld.global.v2.b64 {%rd0, %rd1}, [%global];
  st.shared.v2.b64 [%shared], {%rd0, %rd1};
  ld.global.v2.b64 {%rd0, %rd1}, [%global+16];
  st.shared.v2.b64 [%shared+16], {%rd0, %rd1};
  ld.global.v2.b64 {%rd0, %rd1}, [%global+32];
  st.shared.v2.b64 [%shared+32], {%rd0, %rd1};
  ld.global.v2.b64 {%rd0, %rd1}, [%global+48];
  st.shared.v2.b64 [%shared+48], {%rd0, %rd1};
  bar.sync 0;
)";

// A quarter of the lanes skip the form in the last two warps of every 1,024 cases.
constexpr std::string_view kDivergence = R"(
  mul.lo.u32 %r0, %case, 0x9e3779b1;
  setp.lt.u32 %skip, %r0, 0x40000000;
  and.b32 %r0, %case, 960;
  setp.eq.and.u32 %skip, %r0, 960, %skip;
  @%skip bra STORE;
)";

std::string load_input(size_t index, int bits, size_t offset) {
  if (bits == 1)
    return fmt::format("  .reg .pred %i{0};\n  ld.b32 %r0, [%in+{1}];\n  setp.ne.u32 %i{0}, %r0, 0;\n", index, offset);
  return fmt::format("  .reg .b{2} %i{0};\n  ld.b{2} %i{0}, [%in+{1}];\n", index, offset, bits);
}

// Outputs start from a pattern, which lanes that skip the form must keep.
std::string declare_output(size_t index, int bits) {
  if (bits == 1) return fmt::format("  .reg .pred %o{0};\n  setp.lt.u32 %o{0}, %lane, 16;\n", index);
  return fmt::format("  .reg .b{1} %o{0};\n  cvt.u{1}.u32 %o{0}, %lane;\n", index, bits);
}

std::string store_output(size_t index, int bits, size_t offset) {
  if (bits == 1) return fmt::format("  selp.b32 %r0, 1, 0, %o{};\n  st.b32 [%out+{}], %r0;\n", index, offset);
  return fmt::format("  st.b{} [%out+{}], %o{};\n", bits, offset, index);
}

std::string kernel_text(const Form& form, size_t number) {
  const size_t stride = form.settings.cases * sizeof(uint64_t);
  std::string text = fmt::format(
      ".visible .entry form{}(.param .u64 inputs, .param .u64 outputs, .param .u64 memory) {{{}", number, kPrologue);
  if (uses_memory(form)) text += kGlobalMemory;
  if (form.body.find("shared") != std::string::npos) text += kSharedMemory;
  for (size_t i = 0; i < form.inputs.size(); ++i) text += load_input(i, kind_named(form.inputs[i]).bits, i * stride);
  for (size_t i = 0; i < form.outputs.size(); ++i) text += declare_output(i, kind_named(form.outputs[i]).bits);
  if (form.settings.divergent) text += kDivergence;
  text += form.body + "\nSTORE:\n";
  for (size_t i = 0; i < form.outputs.size(); ++i)
    text += store_output(i, kind_named(form.outputs[i]).bits, i * stride);
  return text + "  ret;\n}\n";
}

}  // namespace

bool uses_memory(const Form& form) {
  return form.body.find("global") != std::string::npos || form.body.find("shared") != std::string::npos;
}

std::string module_text(const std::string& declarations, std::span<const Form> forms) {
  std::string text = ".version 8.7\n.target sm_90\n.address_size 64\n" + declarations;
  for (size_t number = 0; number < forms.size(); ++number) text += kernel_text(forms[number], number);
  return text;
}

}  // namespace conformance
