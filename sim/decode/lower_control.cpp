// Branches, calls, the stack, and the instructions that only steer the hardware.
#include <fmt/format.h>

#include "sim/base/refused.h"
#include "sim/decode/lowering.h"

namespace simtcheck::sim {
namespace {

using isa::Form;
using ptx::Term;
using ptx::Type;

// The call's own .param variable, or a new one for a register or a number.
std::string_view home_of(Lowering& lowering, const Term& term) {
  if (term.form == Term::Form::name && lowering.stack_variable(term.name)) return term.name;
  return lowering.add_stack_variable(8, 8);
}

Type stored_type(Lowering& lowering, const Term& term) {
  return lowering.register_type(term).value_or(term.form == Term::Form::f32 ? Type::f32 : Type::b64);
}

void lower_call(Form& form, Lowering& lowering) {
  size_t next = 0;
  const auto take_list = [&] {
    const bool present = next < form.operand_count() && form.operand(next).form == Term::Form::list;
    return present ? form.operand(next++).parts : std::vector<Term>{};
  };
  const std::vector<Term> results = take_list();
  const Term& target = form.operand(next++);
  const std::vector<Term> arguments = take_list();

  CallForm call;
  Node node{.flow = Flow::call, .waits = true};
  if (form.register_type(target)) {
    node.inputs = {lowering.read(target, Type::u64)};
    KernelCode& kernel = lowering.kernel();
    kernel.stack_is_dynamic = kernel.has_ordering = kernel.has_strong_loads = true;
    kernel.has_movable_stores = kernel.has_volatile_data = true;
  } else {
    const Symbol* callee = lowering.symbol(target.name);
    if (callee == nullptr || callee->function == nullptr || callee->function->is_kernel)
      form.refuse("it does not name a function");
    // The device runtime has PTX of its own, but only for private calls into the driver.
    if (callee->function->body.empty() || target.name.starts_with("__cudaCDP2"))
      return lower_system_call(lowering, target.name, arguments, results);
    call.callee = &lowering.kernel().enqueue(*callee, lowering.routine().source(lowering.statement()));
    lowering.routine().callees.push_back(call.callee);
  }
  for (const Term& argument : arguments) {
    const std::string_view home = home_of(lowering, argument);
    if (home != argument.name)
      move_parameter(lowering, address_term(home), argument, stored_type(lowering, argument), false);
    call.arguments.push_back(*lowering.stack_variable(home));
  }
  std::vector<std::string_view> result_homes;
  for (const Term& result : results)
    call.results.push_back(*lowering.stack_variable(result_homes.emplace_back(home_of(lowering, result))));
  node.form = std::move(call);
  lowering.add(std::move(node));
  for (size_t index = 0; index < results.size(); ++index) {
    const Term& result = results[index];
    if (result_homes[index] != result.name)
      move_parameter(lowering, address_term(result_homes[index]), result, stored_type(lowering, result), true);
  }
}

void lower_indexed_branch(Form& form, Lowering& lowering) {
  form.require("idx");
  const auto& tables = lowering.routine().body->branch_targets;
  const auto table = tables.find(form.operand(1).name);
  if (table == tables.end() || table->second.empty()) form.refuse("it does not name a .branchtargets list");
  Node node{.flow = Flow::indexed_branch, .inputs = {lowering.read(form.operand(0), Type::u32)}};
  for (const std::string_view label : table->second) node.targets.push_back(lowering.label(label));
  lowering.add(std::move(node));
}

void lower_stack(Form& form, Lowering& lowering) {
  form.take_type({Type::u32, Type::u64, Type::b32, Type::b64});
  lowering.kernel().stack_is_dynamic = true;
  if (form.opcode() == "stackrestore")
    return lowering.add({.action = Action::stack_restore, .inputs = {lowering.read(form.operand(0), Type::u32)}});
  const bool allocates = form.opcode() == "alloca";
  const Value size = allocates ? lowering.read(form.operand(1), Type::u64) : lowering.literal(0, Type::u64);
  const uint64_t alignment = !allocates ? 1 : form.operand_count() > 2 ? form.literal_operand(2) : 8;
  if (!std::has_single_bit(alignment) || alignment > kStackBegin)
    form.refuse("its alignment is not a small power of two");
  lowering.add({.flow = Flow::visible,
                .action = Action::stack_allocate,
                .outputs = {lowering.write(form.operand(0), Type::u32)},
                .inputs = {size},
                .immediate = alignment});
}

}  // namespace

void move_parameter(Lowering& lowering, const Term& address, const Term& value, Type type, bool load) {
  lowering.emit(ptx::Statement{.opcode = load ? "ld" : "st",
                               .modifiers = {"param", ptx::name_of(type)},
                               .operands = {load ? value : address, load ? address : value}});
}

bool lower_control(Form& form, Lowering& lowering) {
  const std::string_view opcode = form.opcode();
  if (opcode == "bra" || opcode == "brx" || opcode == "call" || opcode == "ret") form.take("uni");
  if (opcode == "bra") {
    lowering.add({.flow = Flow::branch, .targets = {lowering.label(form.operand(0).name)}});
  } else if (opcode == "brx") {
    lower_indexed_branch(form, lowering);
  } else if (opcode == "call") {
    lower_call(form, lowering);
  } else if (opcode == "ret" || opcode == "exit") {
    const bool returns = opcode == "ret" && !lowering.in_kernel();
    if (returns) lowering.store_register_results();
    lowering.add({.flow = returns ? Flow::ret : Flow::exit});
  } else if (opcode == "alloca" || opcode == "stacksave" || opcode == "stackrestore") {
    lower_stack(form, lowering);
  } else if (opcode == "trap" || opcode == "brkpt") {
    lowering.add({.flow = Flow::visible, .action = Action::trap});
  } else if (opcode == "nanosleep") {
    form.take_type({Type::u32});
    lowering.add({.flow = Flow::visible,
                  .action = Action::sleep,
                  .inputs = {lowering.read(form.operand(0), Type::u32)},
                  .waits = true});
  } else if (opcode == "griddepcontrol") {
    const bool waits = form.require_one_of({"wait", "launch_dependents"}) == 0;
    if (lowering.kernel().settings().launches_overlap)
      lowering.add(
          {.flow = waits ? Flow::visible : Flow::compute, .action = waits ? Action::grid_wait : Action::grid_signal});
  } else if (opcode == "pmevent") {
    form.take("mask");
  } else {
    return false;
  }
  return true;
}

}  // namespace simtcheck::sim
