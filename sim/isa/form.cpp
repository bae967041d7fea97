#include "sim/isa/form.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "sim/base/refused.h"

namespace simtcheck::sim::isa {
namespace {

bool is_scalar(const Term& term) {
  using enum Term::Form;
  return term.form == name || term.form == integer || term.form == f32 || term.form == f64 || term.form == sink;
}

}  // namespace

Term literal(uint64_t value) { return {.form = Term::Form::integer, .value = value}; }
Term vector_of(std::vector<Term> parts) { return {.form = Term::Form::vector, .parts = std::move(parts)}; }
Term sink() { return {.form = Term::Form::sink}; }

Form::Form(const ptx::Statement& statement, Builder& builder)
    : statement_(statement), builder_(builder), untaken_(statement.modifiers) {}

void Form::refuse(std::string_view reason) const {
  std::string spelling(statement_.opcode);
  for (const std::string_view modifier : statement_.modifiers) spelling.append(".").append(modifier);
  throw Refused(fmt::format("unsupported instruction {}: {}", spelling, reason));
}

bool Form::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<uint8_t> Form::take_one_of(Names names) {
  const auto found = std::ranges::find_first_of(untaken_, names);
  if (found == untaken_.end()) return std::nullopt;
  const auto index = static_cast<uint8_t>(std::ranges::find(names, *found) - names.begin());
  untaken_.erase(found);
  return index;
}

uint8_t Form::require_one_of(Names names) {
  if (const auto index = take_one_of(names)) return *index;
  std::string reason = names.size() == 1 ? "it needs" : "it needs one of";
  for (const std::string_view name : names) reason.append(" .").append(name);
  refuse(reason);
}

std::optional<std::string_view> Form::take_prefixed(std::string_view prefix) {
  for (const std::string_view modifier : untaken_) {
    if (modifier.starts_with(prefix) && take(modifier)) return modifier;
  }
  return std::nullopt;
}

std::optional<Type> Form::next_type() const {
  for (const std::string_view modifier : untaken_) {
    if (const auto type = ptx::type_named(modifier)) return type;
  }
  return std::nullopt;
}

Type Form::take_type(TypeSet allowed) {
  const auto type = next_type();
  if (!type) refuse("a type is missing or unknown");
  if (!allowed.contains(*type)) refuse(fmt::format("it does not take the type .{} there", ptx::name_of(*type)));
  take(ptx::name_of(*type));
  return *type;
}

void Form::expect_operands(size_t count) const {
  if (operand_count() != count) refuse(fmt::format("it takes {} operands, not {}", count, operand_count()));
}

const Term& Form::operand(size_t index) const {
  if (index >= operand_count()) refuse(fmt::format("operand {} is missing", index + 1));
  return statement_.operands[index];
}

uint64_t Form::literal_operand(size_t index) const {
  if (operand(index).form != Term::Form::integer) refuse(fmt::format("operand {} must be a constant", index + 1));
  return operand(index).value;
}

std::vector<Operand> Form::vector_operand(size_t index, size_t count, Type type) const {
  const Term& term = operand(index);
  std::vector<Operand> registers;
  if (term.form != Term::Form::vector) registers.push_back({term, type});
  for (const Term& part : term.parts) registers.push_back({part, type});
  if (registers.size() != count) refuse(fmt::format("operand {} must be a vector of {}", index + 1, count));
  return registers;
}

void Form::check_all_taken() const {
  if (!untaken_.empty()) refuse(fmt::format("the modifier .{} is unknown, or does not apply", untaken_.front()));
}

void Form::emit(const Semantics& semantics, const std::vector<Type>& types) {
  check_all_taken();
  expect_operands(types.size());
  std::vector<Operand> inputs;
  inputs.reserve(types.size() - 1);
  for (size_t index = 1; index < types.size(); ++index) inputs.push_back({operand(index), types[index]});
  emit(semantics, {{operand(0), types[0]}}, std::move(inputs));
}

void Form::emit(const Semantics& semantics, std::vector<Operand> outputs, std::vector<Operand> inputs) {
  check_all_taken();
  for (const Operand& output : outputs) {
    const Term& term = output.term;
    const bool writable = term.form == Term::Form::sink || (term.form == Term::Form::name && !term.negated);
    if (!writable || !term.selector.empty()) refuse("its destination must be a register");
  }
  for (const Operand& input : inputs) {
    const Term& term = input.term;
    if (!is_scalar(term) || term.form == Term::Form::sink) refuse("its sources must be registers or constants");
    if (!term.selector.empty()) refuse(fmt::format("it does not take the selector .{}", term.selector));
    if (term.negated && input.type != Type::pred) refuse(fmt::format("it cannot negate {}", term.name));
  }
  builder_.emit(Operation{semantics.run, std::move(outputs), std::move(inputs), semantics.immediate, semantics.dataflow,
                          semantics.whole_warp});
}

Operand Form::compute(const Semantics& semantics, Type result, std::vector<Operand> inputs) {
  Operand output = temporary(result);
  emit(semantics, {output}, std::move(inputs));
  return output;
}

void Form::emit_statement(std::string_view opcode, std::vector<std::string_view> modifiers, std::vector<Term> operands,
                          std::optional<Term> guard) {
  check_all_taken();
  builder_.emit(ptx::Statement{opcode, std::move(modifiers), std::move(guard), std::move(operands), statement_.text,
                               statement_.ptx_line, statement_.origin});
}

}  // namespace simtcheck::sim::isa
