// wgmma and setmaxnreg.
#include <string>

#include "sim/decode/lowering.h"
#include "sim/isa/lanewise.h"
#include "sim/isa/warpgroup.h"

namespace simtcheck::sim {
namespace {

using isa::Element;
using isa::Form;
using isa::WideProduct;
using ptx::Term;
using ptx::Type;

bool types_go_together(const WideProduct& p) {
  if (isa::bits_of(p.a) == 8 && isa::bits_of(p.b) == 8 && is_integer(p.a) == is_integer(p.b))
    return is_integer(p.a) ? p.d == Element::s32 : p.d == Element::f32 || p.d == Element::f16;
  if (p.a != p.b) return false;
  if (p.a == Element::b1) return p.d == Element::s32 && !p.sparse;
  return p.a <= Element::tf32 && (p.d == Element::f32 || (p.d == Element::f16 && p.a == Element::f16));
}

WideProduct take_product(Form& form) {
  WideProduct product{.d = isa::take_element(form)};
  product.a = isa::take_element(form);
  product.b = isa::take_element(form);
  product.sparse = form.take("sp");
  product.saturates = form.take("satfinite");
  if (product.a == Element::b1) {
    form.require("and");
    form.require("popc");
  }
  if (!types_go_together(product)) form.refuse("its types do not go together");
  const std::string_view shape = form.take_prefixed("m64n").value_or("");
  const int depth = 8 * product.bytes_in_b() / isa::bits_of(product.a);
  for (; product.columns() <= WideProduct::kMostColumns; ++product.eighths) {
    if (shape == "m64n" + std::to_string(product.columns()) + "k" + std::to_string(depth)) return product;
  }
  form.refuse("the types do not come in that shape");
}

void lower_product(Form& form, Lowering& lowering) {
  WideProduct product = take_product(form);
  product.a_in_registers = form.operand(1).form == Term::Form::vector;
  size_t next = product.sparse ? 5 : 3;
  if (product.sparse) product.selector = form.literal_operand(4);
  const Term& adds = form.operand(next++);
  if (!is_integer(product.a)) {
    product.negates = form.literal_operand(next) != form.literal_operand(next + 1);
    next += 2;
  }
  if (isa::bits_of(product.a) == 16) {
    product.a_transposed = !product.a_in_registers && form.literal_operand(next++) != 0;
    product.b_transposed = form.literal_operand(next++) != 0;
  }
  form.expect_operands(next);

  const isa::Operand operands = form.temporary(Type::b64);
  const isa::Operand thread = form.temporary(Type::u32);
  Node meeting{
      .flow = Flow::visible,
      .action = Action::meet_for_product,
      .inputs = {product.a_in_registers ? lowering.literal(0, Type::b64) : lowering.read(form.operand(1), Type::b64),
                 lowering.read(form.operand(2), Type::b64)},
      .immediate = isa::pack_options(product),
      .site = &lowering.new_site({.proxy = Proxy::async, .async = true, .by_warpgroup = true})};
  meeting.outputs = {lowering.write(operands.term, Type::b64), lowering.write(thread.term, Type::u32)};
  Node issue{.flow = Flow::collective,
             .action = Action::issue_product,
             .immediate = meeting.immediate,
             .tracking = Tracking::mixes,
             .site = meeting.site};
  lowering.add(std::move(meeting));

  const auto sums = isa::fragment_operand(form, 0, product.sum_registers(), product.d);
  const auto factors = product.a_in_registers ? form.vector_operand(1, 4, Type::b32) : std::vector<isa::Operand>{};
  std::vector<isa::Operand> inputs = sums;
  inputs.insert(inputs.end(), {operands, thread, {adds, Type::pred}});
  inputs.insert(inputs.end(), factors.begin(), factors.end());
  if (product.sparse) inputs.push_back({form.operand(3), Type::b32});
  form.emit(isa::multiply_wide(product), sums, std::move(inputs));

  FragmentForm fragments;
  for (const isa::Operand& sum : sums) {
    issue.inputs.push_back(lowering.read(sum.term, sum.type));
    fragments.written.push_back(issue.inputs.back().id);
  }
  for (const isa::Operand& factor : factors) fragments.read.push_back(lowering.read(factor.term, factor.type).id);
  issue.form = std::move(fragments);
  lowering.add(std::move(issue));
}

}  // namespace

bool lower_warpgroup(Form& form, Lowering& lowering) {
  if (form.opcode() != "wgmma" && form.opcode() != "setmaxnreg") return false;
  isa::take_sync_aligned(form);
  if (form.opcode() == "setmaxnreg") {
    form.take_type({Type::u32});
    const uint64_t count =
        form.require_one_of({"inc", "dec"}) == 0 ? form.literal_operand(0) : -form.literal_operand(0);
    if (lowering.kernel().settings().launches_overlap)
      lowering.add({.flow = Flow::visible, .action = Action::set_registers, .immediate = count});
    return true;
  }
  // ptxas puts in any wgmma.fence that is missing, so there is nothing to check of it.
  const uint8_t which = form.require_one_of({"mma_async", "commit_group", "wait_group", "fence"});
  if (which == 0) lower_product(form, lowering);
  if (which == 1 || which == 2) {
    lowering.add({.flow = Flow::collective,
                  .action = which == 1 ? Action::commit_products : Action::await_products,
                  .immediate = which == 1 ? 0 : form.literal_operand(0),
                  .form = CollectiveForm{.has_mask = false}});
  }
  return true;
}

}  // namespace simtcheck::sim
