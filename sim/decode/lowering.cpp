#include "sim/decode/lowering.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/base/refused.h"
#include "sim/decode/fuse.h"
#include "sim/ptx/target.h"

namespace simtcheck::sim {

using ptx::Term;
using ptx::Type;

namespace {

bool mentions(const Term& term, std::string_view name) {
  return term.name == name || std::ranges::any_of(term.parts, [&](const Term& part) { return mentions(part, name); });
}

}  // namespace

Lowering::Lowering(KernelCode& kernel, const Symbol& function, Routine& routine)
    : kernel_(kernel), function_(function), routine_(routine) {}

Graph Lowering::run() {
  declare();
  const ptx::Body& body = *routine_.body;
  move_register_parameters(routine_.function->parameters, parameter_homes_, true);
  const Fusions fusions = find_fusions(body, !kernel_.settings().as_written, !ptx::is_debug_build(*routine_.module));
  std::vector<uint32_t> first_node;
  for (const ptx::Statement& statement : body.statements) {
    const auto fused = fusions.find(first_node.size());
    first_node.push_back(graph_.nodes.size());
    lower_statement(statement, fused == fusions.end() ? std::span(&statement, 1) : std::span(fused->second));
  }
  first_node.push_back(graph_.nodes.size());
  statement_ = nullptr;
  statement_begin_ = ~size_t{0};
  emit(ptx::Statement{.opcode = "ret"});
  for (Node& node : graph_.nodes) {
    for (uint32_t& target : node.targets) target = first_node[target];
  }
  return std::move(graph_);
}

// What cannot be lowered becomes a step that stops the run if it is ever reached.
void Lowering::lower_statement(const ptx::Statement& statement, std::span<const ptx::Statement> parts) {
  statement_ = &statement;
  statement_begin_ = graph_.nodes.size();
  try {
    for (const ptx::Statement& part : parts) has_wide_registers_ ? emit(split_wide_registers(part)) : emit(part);
  } catch (const Refused& refusal) {
    graph_.nodes.resize(statement_begin_);
    after_add_.clear();
    const NamedRegister* guard = statement.guard ? find_register(statement.guard->name) : nullptr;
    guard_.reset();
    if (guard != nullptr && guard->type == Type::pred) guard_ = Guard{{guard->value}, statement.guard->negated};
    add({.flow = Flow::visible, .action = Action::refuse, .form = Unsupported{refusal.what()}});
    guard_.reset();
  }
}

void Lowering::emit(const ptx::Statement& statement) {
  const std::optional<Guard> outer = guard_;
  if (statement.guard) guard_ = guard_for(statement);
  dispatch(statement);
  guard_ = outer;
}

Guard Lowering::guard_for(const ptx::Statement& statement) {
  Term predicate = *statement.guard;
  if (guard_) {
    Term outer = name_for(guard_->predicate, Type::pred);
    outer.negated = guard_->negated;
    return {compute("and", {"pred"}, Type::pred, {outer, predicate})};
  }
  const bool negated = std::exchange(predicate.negated, false);
  // A statement in several parts could change its own guard between them.
  const bool writes_guard = !statement.operands.empty() && mentions(statement.operands.front(), predicate.name);
  return {writes_guard ? compute("mov", {"pred"}, Type::pred, {predicate}) : read(predicate, Type::pred), negated};
}

void Lowering::dispatch(const ptx::Statement& statement) {
  isa::Form form(statement, *this);
  if (lower_cluster(form, *this) || lower_tensor(form, statement, *this) || lower_warpgroup(form, *this) ||
      lower_image(form, statement, *this) || lower_memory(form, statement, *this) || lower_control(form, *this) ||
      lower_sync(form, *this) || lower_async(form, statement, *this)) {
    form.check_all_taken();
  } else if (!isa::lower(statement, *this)) {
    throw Refused(fmt::format("the instruction {} is not supported", statement.opcode));
  }
}

void Lowering::emit(isa::Operation operation) {
  Node node{
      .run = operation.run, .immediate = operation.immediate, .tracking = static_cast<Tracking>(operation.dataflow)};
  if (operation.whole_warp) {
    node.flow = Flow::collective;
    node.form = CollectiveForm{.has_mask = false};
  } else {
    node.depends_on = kLaunchBank;
  }
  for (const isa::Operand& input : operation.inputs) node.inputs.push_back(read(input.term, input.type));
  for (const isa::Operand& output : operation.outputs) node.outputs.push_back(write(output.term, output.type));
  add(std::move(node));
}

void Lowering::add(Node node) {
  node.guard = guard_;
  node.statement = statement_;
  node.starts_statement = graph_.nodes.size() == statement_begin_;
  graph_.nodes.push_back(std::move(node));
  for (const ptx::Statement& statement : std::exchange(after_add_, {})) emit(statement);
}

Value Lowering::compute(std::string_view opcode, std::vector<std::string_view> modifiers, Type result,
                        std::vector<Term> inputs) {
  const std::optional<Guard> guard = std::exchange(guard_, std::nullopt);
  std::vector<ptx::Statement> after_add = std::exchange(after_add_, {});
  const Term output = temporary(result);
  inputs.insert(inputs.begin(), output);
  emit(ptx::Statement{.opcode = opcode, .modifiers = std::move(modifiers), .operands = std::move(inputs)});
  guard_ = guard;
  after_add_ = std::move(after_add);
  return read(output, result);
}

Site& Lowering::new_site(Site site) {
  site.id = kernel_.new_site();
  if (statement_ != nullptr) {
    site.source = routine_.source(*statement_);
    site.reaches_peers =
        statement_->has("shared::cluster") || !(statement_->has("shared") || statement_->has("shared::cta"));
  }
  kernel_.uses_async_proxy |= site.proxy == Proxy::async;
  kernel_.has_strong_loads |= site.effect == Effect::read && site.order != Order::plain && site.size != 0;
  kernel_.has_ordering |= site.order > Order::relaxed;
  return routine_.sites.emplace_back(std::move(site));
}

uint32_t Lowering::label(std::string_view name) const {
  const auto found = routine_.body->labels.find(name);
  if (found == routine_.body->labels.end()) throw Refused(fmt::format("there is no label {}", name));
  return found->second;
}

// A .b128 register is two of .b64.
ptx::Statement Lowering::split_wide_registers(ptx::Statement statement) {
  for (Term& operand : statement.operands) {
    if (operand.form != Term::Form::name || declared_type(operand.name) != Type::b128) continue;
    std::vector<Term> halves;
    for (const char* half : {"lo", "hi"}) {
      const std::string_view name = names_.emplace_back(fmt::format("{} {}", operand.name, half));
      declared_.try_emplace(name, ptx::RegisterDeclaration{name, Type::b64});
      halves.push_back(name_term(name));
    }
    operand = isa::vector_of(std::move(halves));
  }
  return statement;
}

// Parameters and results travel through the stack, even those that a function declares as registers.
void Lowering::move_register_parameters(const std::vector<ptx::Variable>& variables,
                                        const std::vector<std::string_view>& homes, bool load) {
  for (size_t index = 0; index < homes.size(); ++index) {
    const ptx::Variable& variable = variables[index];
    if (variable.space != ptx::Space::reg) continue;
    std::vector<Term> operands = {name_term(variable.name), address_term(homes[index])};
    if (!load) std::swap(operands.front(), operands.back());
    emit(ptx::Statement{
        .opcode = load ? "ld" : "st", .modifiers = {"param", ptx::name_of(variable.type)}, .operands = operands});
  }
}

void Lowering::store_register_results() { move_register_parameters(routine_.function->results, result_homes_, false); }

Term name_term(std::string_view name) { return {.form = Term::Form::name, .name = name}; }
Term address_term(std::string_view name) { return {.form = Term::Form::address, .name = name}; }

}  // namespace simtcheck::sim
