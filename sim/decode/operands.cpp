// The part of Lowering that knows what names mean.
#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <utility>

#include "sim/base/refused.h"
#include "sim/decode/lowering.h"
#include "sim/decode/special_registers.h"

namespace simtcheck::sim {

using ptx::Space;
using ptx::Term;
using ptx::Type;

namespace {

Width width_of(Type type) {
  return type == Type::pred ? Width::predicate : ptx::size_of(type) >= 8 ? Width::wide : Width::word;
}

Value use_of(uint32_t value, Type type) { return {value, static_cast<uint8_t>(std::max(ptx::size_of(type), 1U))}; }

uint64_t bits_of(const Term& literal, Type type) {
  if (type != Type::f32 && type != Type::f64 && (literal.form != Term::Form::f64 || type != Type::b32))
    return literal.value;
  if (literal.form == Term::Form::f32) return literal.value;  // Even in an .f64 instruction, as with ptxas.
  const double number = literal.form == Term::Form::f64 ? std::bit_cast<double>(literal.value)
                                                        : static_cast<double>(static_cast<int64_t>(literal.value));
  return type == Type::f64 ? std::bit_cast<uint64_t>(number) : std::bit_cast<uint32_t>(static_cast<float>(number));
}

}  // namespace

void Lowering::declare() {
  const ptx::Function& function = *routine_.function;
  declared_[isa::kCarryFlag] = {isa::kCarryFlag, Type::pred};
  for (const ptx::RegisterDeclaration& declaration : routine_.body->registers) {
    // `%r<4>` and a register called `%r` can both be declared.
    declared_[declaration.count == 0 ? declaration.name : names_.emplace_back(fmt::format("{}<>", declaration.name))] =
        declaration;
    has_wide_registers_ |= declaration.type == Type::b128;
  }
  for (const ptx::Variable& variable : routine_.body->variables) {
    body_variables_[variable.name] = &variable;
    if (variable.space == Space::local || variable.space == Space::param) {
      add_stack_variable(variable.size, variable.alignment, variable.name);
    }
    if (variable.space == Space::local) routine_.local_size += variable.size;
    if (variable.name.starts_with("__local_depot")) graph_.depot = stack_variable(variable.name);
  }
  if (function.is_kernel) return find_parameter_pointers();
  const auto house = [&](const std::vector<ptx::Variable>& variables, std::vector<std::string_view>& homes,
                         std::vector<StackSpan>& spans) {
    for (const ptx::Variable& variable : variables) {
      const bool is_register = variable.space == Space::reg;
      if (is_register) declared_[variable.name] = {variable.name, variable.type};
      const uint32_t alignment = std::max(variable.alignment, ptx::size_of(variable.type));
      homes.push_back(add_stack_variable(variable.size, alignment, is_register ? "" : variable.name));
      spans.push_back(stack_variables_.at(homes.back()));
    }
  };
  house(function.parameters, parameter_homes_, routine_.parameters);
  house(function.results, result_homes_, routine_.results);
}

// nvcc reads a struct parameter through its address.
void Lowering::find_parameter_pointers() {
  const auto& statements = routine_.body->statements;
  const auto is_register = [](const Term& term) { return term.form == Term::Form::name; };
  const auto takes_address = [&](const ptx::Statement& statement) {
    return statement.opcode == "mov" && statement.operands.size() == 2 && kernel_parameter(statement.operands[1].name);
  };
  if (std::ranges::none_of(statements, takes_address)) return;
  std::unordered_map<std::string_view, int> definitions;
  for (const ptx::Statement& statement : statements) {
    if (statement.operands.empty()) continue;
    if (is_register(statement.operands[0])) ++definitions[statement.operands[0].name];
    for (const Term& part : statement.operands[0].parts) ++definitions[part.name];
  }
  for (const ptx::Statement& statement : statements) {
    const std::vector<Term>& operands = statement.operands;
    const bool adds = statement.opcode == "add" && operands.size() == 3 && operands[2].form == Term::Form::integer;
    if (!(adds || (statement.opcode == "mov" && operands.size() == 2)) || !is_register(operands[0])) continue;
    Term target = through_parameter_pointer(operands[1]);
    if (!kernel_parameter(target.name) || definitions[operands[0].name] != 1) continue;
    target.value += adds ? operands[2].value : 0;
    parameter_pointers_[operands[0].name] = target;
  }
}

Term Lowering::through_parameter_pointer(Term address) const {
  if (const auto pointer = parameter_pointers_.find(address.name); pointer != parameter_pointers_.end()) {
    address.name = pointer->second.name;
    address.value += pointer->second.value;
  }
  return address;
}

std::string_view Lowering::add_stack_variable(uint64_t size, uint32_t alignment, std::string_view name) {
  constexpr uint64_t kLargest = 512 << 10;
  const uint64_t offset = round_up(routine_.stack_size, std::max(alignment, 1U));
  if (size > kLargest || offset + size > kLargest) {
    throw Refused(fmt::format("{} needs over {} bytes of local memory", routine_.function->name, kLargest));
  }
  if (name.empty()) name = names_.emplace_back(fmt::format("stack {}", names_.size()));
  stack_variables_[name] = {static_cast<uint32_t>(offset), static_cast<uint32_t>(size)};
  routine_.stack_size = offset + size;
  routine_.stack_alignment = std::max(routine_.stack_alignment, alignment);
  return name;
}

std::optional<StackSpan> Lowering::stack_variable(std::string_view name) const {
  const auto found = stack_variables_.find(name);
  return found == stack_variables_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<StackSpan> Lowering::kernel_parameter(std::string_view name) const {
  if (!in_kernel()) return std::nullopt;
  const auto& parameters = routine_.function->parameters;
  const auto found = std::ranges::find(parameters, name, &ptx::Variable::name);
  return found == parameters.end() ? std::nullopt : std::optional(kernel_.parameters[found - parameters.begin()]);
}

const Symbol* Lowering::symbol(std::string_view name) const {
  return function_.program->resolve(*function_.module, name);
}

std::optional<Lowering::Place> Lowering::find_place(std::string_view name) {
  if (const auto span = stack_variable(name)) return Place{Space::local, span->offset};
  if (const auto span = kernel_parameter(name)) return Place{Space::param, kParamBegin + span->offset};
  const auto own = body_variables_.find(name);
  const Symbol* found = own == body_variables_.end() ? symbol(name) : nullptr;
  if (found != nullptr && found->function != nullptr) return Place{Space::generic, found->address};
  if (found == nullptr && own == body_variables_.end()) return std::nullopt;

  const ptx::Variable& variable = found != nullptr ? *found->variable : *own->second;
  if (variable.space == Space::shared) return Place{Space::shared, kernel_.shared_address_of(variable)};
  if (variable.space == Space::local) return find_place(add_stack_variable(variable.size, variable.alignment, name));
  if (found == nullptr) found = &kernel_.linker().function_variable(function_, variable);
  if (found->storage == nullptr) throw Refused(fmt::format("the variable {} is declared, but no PTX defines it", name));
  return Place{variable.space, found->address - window_of(variable.space)};
}

std::optional<Space> Lowering::space_of_variable(std::string_view name) {
  const auto place = name.empty() || declared_type(name) ? std::nullopt : find_place(name);
  return place ? std::optional(place->space) : std::nullopt;
}

std::optional<Type> Lowering::declared_type(std::string_view name) const {
  if (const auto known = registers_.find(name); known != registers_.end()) return known->second.type;
  if (const auto single = declared_.find(name); single != declared_.end()) return single->second.type;
  for (size_t digits = name.find_last_not_of("0123456789") + 1; digits < name.size(); ++digits) {
    const auto range = declared_.find(std::string(name.substr(0, digits)) + "<>");
    uint32_t number = 0;
    const bool parsed = std::from_chars(&name[digits], name.data() + name.size(), number).ec == std::errc{};
    if (range != declared_.end() && parsed && number < range->second.count) return range->second.type;
  }
  return std::nullopt;
}

std::optional<Type> Lowering::register_type(const Term& term) const {
  return term.form == Term::Form::name ? declared_type(term.name) : std::nullopt;
}

const Lowering::NamedRegister* Lowering::find_register(std::string_view name) {
  if (const auto known = registers_.find(name); known != registers_.end()) return &known->second;
  const std::optional<Type> type = declared_type(name);
  if (!type) return nullptr;
  return &(registers_[name] = {new_value(width_of(*type), false), *type});
}

uint32_t Lowering::new_value(Width width, bool is_temporary) {
  graph_.values.push_back({.width = width, .temporary = is_temporary});
  return graph_.values.size() - 1;
}

Term Lowering::name_for(Value value, Type type) {
  const std::string_view name = names_.emplace_back(fmt::format("#{}", names_.size()));
  registers_[name] = {value.id, type};
  return name_term(name);
}

Term Lowering::temporary(Type type) { return name_for({new_value(width_of(type), true)}, type); }

Value Lowering::literal(uint64_t bits, Type type) {
  const Width width = width_of(type);
  if (width == Width::word) bits = static_cast<uint32_t>(bits);
  const auto [entry, is_new] = literals_.try_emplace({bits, width}, graph_.values.size());
  if (is_new) graph_.values.push_back({.width = width, .bank = kLaunchBank, .literal = bits});
  return use_of(entry->second, type);
}

Value Lowering::address_literal(Space space, uint64_t address, Type type) {
  const Value value = literal(address, type);
  graph_.values[value.id].names_shared |=
      space == Space::shared && address >> kSharedStretchBits < kernel_.shared.size();
  return value;
}

Value Lowering::stack_base() {
  if (in_kernel()) return literal(kStackBegin, Type::u32);
  if (!graph_.stack_base) graph_.stack_base = Value{new_value(Width::word, false)};
  return *graph_.stack_base;
}

std::optional<Value> Lowering::read_special(std::string_view name) {
  if (name.starts_with("%reserved_smem_offset")) {
    const bool is_end = name.ends_with("_end") || name.ends_with("_cap");
    return literal(kernel_.reserved_shared_address() + (is_end                 ? kReservedShared
                                                        : name.ends_with("_1") ? 64
                                                                               : 0),
                   Type::u32);
  }
  const std::optional<SpecialRegister> special = find_special_register(name);
  if (!special) return std::nullopt;
  const Value value{new_value(special->width, true)};
  const std::optional<Guard> guard = std::exchange(guard_, std::nullopt);
  add({.flow = special->depends_on == kFrameBank ? Flow::visible : Flow::compute,
       .action = Action::read_special,
       .outputs = {value},
       .immediate = special->immediate,
       .depends_on = special->depends_on,
       .form = special->holds});
  guard_ = guard;
  return value;
}

Value Lowering::read(const Term& term, Type type) {
  if (term.form == Term::Form::name) return read_name(term, type);
  if (term.form == Term::Form::integer || term.form == Term::Form::f32 || term.form == Term::Form::f64) {
    return literal(bits_of(term, type), type);
  }
  if (term.form == Term::Form::vector && term.parts.size() == 1) return read(term.parts.front(), type);
  throw Refused("an operand is not a register or a number");
}

Value Lowering::read_name(const Term& term, Type type) {
  const NamedRegister* named = find_register(term.name);
  std::optional<Value> value = named != nullptr ? Value{named->value} : read_special(term.name);
  uint64_t addend = term.value;
  if (!value) {
    const std::optional<Place> place = find_place(term.name);
    if (!place) throw Refused(fmt::format("{} is not declared", term.name));
    addend += place->address;
    if (place->space != Space::local) return address_literal(place->space, addend, type);
    value = stack_base();
  }
  const Width width = graph_.values[value->id].width;
  if ((width == Width::predicate) != (type == Type::pred)) {
    throw Refused(fmt::format("{} cannot be used as a .{}", term.name, ptx::name_of(type)));
  }
  if (width != width_of(type)) {
    value = width == Width::wide ? compute("cvt", {"u32", "u64"}, Type::u32, {name_for(*value, Type::u64)})
                                 : compute("cvt", {"u64", "u32"}, Type::u64, {name_for(*value, Type::u32)});
  }
  if (addend != 0) {
    const Type sum = width_of(type) == Width::wide ? Type::u64 : Type::u32;
    value = compute("add", {ptx::name_of(sum)}, sum, {name_for(*value, sum), isa::literal(addend)});
  }
  if (term.negated && type == Type::pred) value = compute("not", {"pred"}, type, {name_for(*value, type)});
  return use_of(value->id, type);
}

Value Lowering::write(const Term& term, Type type) {
  if (term.form == Term::Form::sink) return use_of(new_value(width_of(type), true), type);
  if (term.form == Term::Form::vector && term.parts.size() == 1) return write(term.parts.front(), type);
  const NamedRegister* named = term.form == Term::Form::name ? find_register(term.name) : nullptr;
  if (named == nullptr) throw Refused(fmt::format("the destination {} is not a declared register", term.name));
  const Width width = width_of(named->type);
  if (width == width_of(type)) return use_of(named->value, type);
  if (width != Width::wide || type == Type::pred)
    throw Refused(fmt::format("{} cannot hold a .{}", term.name, ptx::name_of(type)));
  const Term narrow = temporary(type);
  const bool by_sign = ptx::is_signed(type);
  after_add_.push_back(
      {.opcode = "cvt", .modifiers = {by_sign ? "s64" : "u64", by_sign ? "s32" : "u32"}, .operands = {term, narrow}});
  return write(narrow, type);
}

Address Lowering::address(const Term& term, Space space) {
  if (term.form != Term::Form::address) throw Refused("an operand is not an address");
  if (space == Space::param && !in_kernel()) space = Space::local;
  const auto type_in = [](Space space) { return window_of(space) != 0 ? Type::u32 : Type::u64; };
  if (term.name.empty()) return {literal(0, type_in(space)), term.value, space};
  const std::optional<Place> place = declared_type(term.name) ? std::nullopt : find_place(term.name);
  if (!place) return {read(name_term(term.name), type_in(space)), term.value, space};
  if (space != Space::generic && space != place->space && (space != Space::param || place->space != Space::local)) {
    throw Refused(fmt::format("{} is not in the state space that the instruction names", term.name));
  }
  if (place->space == Space::local) return {stack_base(), place->address + term.value, Space::local};
  return {address_literal(place->space, place->address, type_in(place->space)), term.value, place->space};
}

}  // namespace simtcheck::sim
