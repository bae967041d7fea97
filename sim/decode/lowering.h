// Turns a function's statements into a graph. This file resolves operands; each lower_*.cpp has a family of opcodes.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/base/stamp.h"
#include "sim/decode/graph.h"
#include "sim/decode/kernel_code.h"
#include "sim/isa/form.h"

namespace simtcheck::sim {

// `base + offset`, in `space`. The base is 32 bits wide in every space that has a window.
struct Address {
  Value base;
  uint64_t offset = 0;
  ptx::Space space = ptx::Space::generic;
};

class Lowering final : public isa::Builder {
 public:
  Lowering(KernelCode& kernel, const Symbol& function, Routine& routine);
  Graph run();

  void emit(isa::Operation operation) override;
  void emit(const ptx::Statement& statement) override;
  ptx::Term temporary(ptx::Type type) override;
  std::optional<ptx::Type> register_type(const ptx::Term& term) const override;

  Value read(const ptx::Term& term, ptx::Type type);
  // Valid for the next `add` only.
  Value write(const ptx::Term& term, ptx::Type type);
  Value literal(uint64_t bits, ptx::Type type);
  Address address(const ptx::Term& term, ptx::Space space);
  // Adds the node under the statement's guard.
  void add(Node node);
  Site& new_site(Site site);

  // A kernel parameter's place in the parameter buffer, and any other's place in the stack.
  std::optional<StackSpan> kernel_parameter(std::string_view name) const;
  std::optional<StackSpan> stack_variable(std::string_view name) const;
  // Names the parameter itself, where `address` goes through a register that only ever points into one.
  ptx::Term through_parameter_pointer(ptx::Term address) const;
  // Makes room in the stack, and returns a name for it.
  std::string_view add_stack_variable(uint64_t size, uint32_t alignment, std::string_view name = {});
  // The space of the variable that `name` is, if it is one.
  std::optional<ptx::Space> space_of_variable(std::string_view name);
  const Symbol* symbol(std::string_view name) const;
  uint32_t label(std::string_view name) const;

  KernelCode& kernel() { return kernel_; }
  Routine& routine() { return routine_; }
  bool in_kernel() const { return routine_.function->is_kernel; }
  const ptx::Statement& statement() const { return *statement_; }
  // Moves the results that the function declares as registers to where its caller looks for them.
  void store_register_results();

 private:
  struct NamedRegister {
    uint32_t value;
    ptx::Type type;
  };
  struct Place {
    ptx::Space space;
    uint64_t address;  // In its space; for the stack, from the function's base.
  };

  void declare();
  void find_parameter_pointers();
  void lower_statement(const ptx::Statement& statement, std::span<const ptx::Statement> parts);
  void dispatch(const ptx::Statement& statement);
  ptx::Statement split_wide_registers(ptx::Statement statement);
  Guard guard_for(const ptx::Statement& statement);
  void move_register_parameters(const std::vector<ptx::Variable>& variables, const std::vector<std::string_view>& homes,
                                bool load);

  std::optional<ptx::Type> declared_type(std::string_view name) const;
  const NamedRegister* find_register(std::string_view name);
  std::optional<Place> find_place(std::string_view name);
  uint32_t new_value(Width width, bool is_temporary);
  Value read_name(const ptx::Term& term, ptx::Type type);
  std::optional<Value> read_special(std::string_view name);
  Value address_literal(ptx::Space space, uint64_t address, ptx::Type type);
  Value stack_base();
  // Unguarded, into a temporary.
  Value compute(std::string_view opcode, std::vector<std::string_view> modifiers, ptx::Type result,
                std::vector<ptx::Term> inputs);
  ptx::Term name_for(Value value, ptx::Type type);

  KernelCode& kernel_;
  const Symbol& function_;
  Routine& routine_;
  Graph graph_;

  std::unordered_map<std::string_view, ptx::RegisterDeclaration> declared_;
  std::unordered_map<std::string_view, NamedRegister> registers_;
  std::unordered_map<std::string_view, const ptx::Variable*> body_variables_;
  std::unordered_map<std::string_view, StackSpan> stack_variables_;
  std::map<std::pair<uint64_t, Width>, uint32_t> literals_;
  std::unordered_map<std::string_view, ptx::Term> parameter_pointers_;
  std::vector<std::string_view> parameter_homes_;
  std::vector<std::string_view> result_homes_;
  std::deque<std::string> names_;
  bool has_wide_registers_ = false;

  const ptx::Statement* statement_ = nullptr;
  size_t statement_begin_ = 0;
  std::optional<Guard> guard_;
  std::vector<ptx::Statement> after_add_;
};

// Each returns false for an opcode that is not its own.
bool lower_memory(isa::Form& form, const ptx::Statement& statement, Lowering& lowering);
bool lower_async(isa::Form& form, const ptx::Statement& statement, Lowering& lowering);
bool lower_sync(isa::Form& form, Lowering& lowering);
bool lower_control(isa::Form& form, Lowering& lowering);
bool lower_cluster(isa::Form& form, Lowering& lowering);
bool lower_tensor(isa::Form& form, const ptx::Statement& statement, Lowering& lowering);
bool lower_warpgroup(isa::Form& form, Lowering& lowering);
bool lower_image(isa::Form& form, const ptx::Statement& statement, Lowering& lowering);
// A call to a function that the driver provides. It is refused if there is none of that name.
void lower_system_call(Lowering& lowering, std::string_view name, const std::vector<ptx::Term>& arguments,
                       const std::vector<ptx::Term>& results);

// For the families.
Value generic_address(Lowering& lowering, const ptx::Term& term, ptx::Space space);
std::optional<ptx::Space> take_space(isa::Form& form);
std::optional<Order> take_order(isa::Form& form);
std::optional<Scope> take_scope(isa::Form& form);
void take_cache_hints(isa::Form& form);
void add_proxy_fence(Lowering& lowering, Agent from, Agent to);
// Loads or stores a call's parameter.
void move_parameter(Lowering& lowering, const ptx::Term& address, const ptx::Term& value, ptx::Type type, bool load);
ptx::Term name_term(std::string_view name);
ptx::Term address_term(std::string_view name);

}  // namespace simtcheck::sim
