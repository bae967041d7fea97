#include "sim/decode/program.h"

#include <fmt/format.h>

#include <cstring>

#include "sim/base/refused.h"

namespace simtcheck::sim {
namespace {

bool is_definition(const Symbol& symbol) {
  return symbol.function != nullptr ? !symbol.function->body.empty()
                                    : symbol.variable->linkage != ptx::Linkage::external;
}

ptx::Linkage linkage_of(const Symbol& symbol) {
  return symbol.function != nullptr ? symbol.function->linkage : symbol.variable->linkage;
}

}  // namespace

const Symbol* Program::resolve(const ptx::Module& module, std::string_view name) const {
  const auto& own = symbols.at(&module);
  const auto found = own.find(name);
  if (found == own.end()) return nullptr;
  if (linkage_of(found->second) == ptx::Linkage::internal && is_definition(found->second)) return &found->second;
  const auto linked = exported.find(name);
  return linked != exported.end() ? linked->second : &found->second;
}

const Symbol* Program::find(std::string_view name) const {
  for (const auto& module : modules) {
    const Symbol* symbol = resolve(*module, name);
    if (symbol != nullptr && is_definition(*symbol)) return symbol;
  }
  return nullptr;
}

Program& Linker::load(std::vector<std::unique_ptr<ptx::Module>> modules, const Program* twin) {
  Program& program = programs_.emplace_back();
  program.modules = std::move(modules);
  const size_t first_variable = variables_.size();
  try {
    for (const auto& module : program.modules) declare(program, *module, twin);
    for (size_t index = first_variable; index < variables_.size(); ++index) initialise(*variables_[index]);
  } catch (const Refused&) {
    variables_.resize(first_variable);
    throw;
  }
  return program;
}

void Linker::declare(Program& program, const ptx::Module& module, const Program* twin) {
  auto& table = program.symbols[&module];
  const auto publish = [&](std::string_view name, const Symbol& symbol) {
    if (linkage_of(symbol) == ptx::Linkage::internal || !is_definition(symbol)) return;
    const Symbol*& entry = program.exported[name];
    if (entry == nullptr || (linkage_of(*entry) == ptx::Linkage::weak && linkage_of(symbol) != ptx::Linkage::weak)) {
      entry = &symbol;
    }
  };
  for (const ptx::Function& function : module.functions) {
    Symbol& symbol = table[function.name] = {.program = &program, .module = &module, .function = &function};
    symbol.address = kFunctionWindow + kFunctionStride * functions_.size();
    functions_.push_back(&symbol);
    publish(function.name, symbol);
  }
  for (const ptx::Variable& variable : module.variables) {
    if (variable.linkage == ptx::Linkage::external && table.contains(variable.name)) continue;
    Symbol& symbol = table[variable.name] = {.program = &program, .module = &module, .variable = &variable};
    const bool in_memory = variable.space == ptx::Space::global || variable.space == ptx::Space::constant;
    if (const Symbol* shared = variable.managed && twin != nullptr ? twin->find(variable.name) : nullptr) {
      symbol.storage = shared->storage;
      symbol.address = shared->address;
    } else if (in_memory && is_definition(symbol)) {
      allocate(symbol);
    }
    publish(variable.name, symbol);
  }
}

void Linker::allocate(Symbol& symbol) {
  symbol.storage = &memory_.add_variable(*symbol.variable);
  symbol.address = symbol.storage->address;
  variables_.push_back(&symbol);
}

const Symbol& Linker::function_variable(const Symbol& owner, const ptx::Variable& variable) {
  const auto [entry, is_new] = function_variables_.try_emplace({owner.function, std::string(variable.name)});
  FunctionVariable& kept = entry->second;
  if (is_new) {
    kept.name = variable.name;
    kept.variable = variable;
    kept.variable.name = kept.name;
    kept.symbol = {.program = owner.program, .module = owner.module, .variable = &kept.variable};
    allocate(kept.symbol);
    initialise(kept.symbol);
  }
  return kept.symbol;
}

const Symbol* Linker::function_at(uint64_t address) const {
  const uint64_t offset = address - kFunctionWindow;
  const bool valid = offset % kFunctionStride == 0 && offset / kFunctionStride < functions_.size();
  return valid ? functions_[offset / kFunctionStride] : nullptr;
}

void Linker::restore_variables() {
  for (const Symbol* symbol : variables_) {
    symbol->storage->zero();
    initialise(*symbol);
  }
}

void Linker::initialise(const Symbol& symbol) {
  const ptx::Variable& variable = *symbol.variable;
  std::byte* data = symbol.storage->data;
  std::copy_n(variable.initial.begin(), std::min<uint64_t>(variable.initial.size(), variable.size), data);
  for (const ptx::Relocation& relocation : variable.relocations) {
    const Symbol* target = symbol.program->resolve(*symbol.module, relocation.symbol);
    if (target == nullptr || target->address == 0 || relocation.offset + relocation.size > variable.size) {
      throw Refused(
          fmt::format("the initialiser of {} names {}, which has no address", variable.name, relocation.symbol));
    }
    const uint64_t window = relocation.generic || target->variable == nullptr ? 0 : window_of(target->variable->space);
    const uint64_t value = (target->address - window + relocation.addend) >> relocation.shift;
    std::memcpy(data + relocation.offset, &value, std::min<size_t>(relocation.size, sizeof value));
  }
}

}  // namespace simtcheck::sim
