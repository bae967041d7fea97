// Modules that are linked together, and their variables.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/memory/global_memory.h"
#include "sim/ptx/syntax.h"

namespace simtcheck::sim {

struct Program;

struct Symbol {
  Program* program = nullptr;
  const ptx::Module* module = nullptr;
  const ptx::Function* function = nullptr;  // One of these two.
  const ptx::Variable* variable = nullptr;
  Storage* storage = nullptr;  // Of a global or constant variable.
  uint64_t address = 0;        // Generic. A shared variable has one only within a kernel.
};

struct Program {
  // What `name` means in `module`: its own definition, another module's, or else its own declaration.
  const Symbol* resolve(const ptx::Module& module, std::string_view name) const;
  // The first definition in any module.
  const Symbol* find(std::string_view name) const;

  std::vector<std::unique_ptr<ptx::Module>> modules;
  std::map<const ptx::Module*, std::unordered_map<std::string_view, Symbol>> symbols;
  std::unordered_map<std::string_view, const Symbol*> exported;
};

class Linker {
 public:
  explicit Linker(GlobalMemory& memory) : memory_(memory) {}

  // `twin` is another copy of the same modules, whose __managed__ variables this one shares.
  Program& load(std::vector<std::unique_ptr<ptx::Module>> modules, const Program* twin);
  // A global or constant variable that is declared inside the function `owner`.
  const Symbol& function_variable(const Symbol& owner, const ptx::Variable& variable);
  const Symbol* function_at(uint64_t address) const;
  void restore_variables();

 private:
  static constexpr uint64_t kFunctionStride = 16;

  struct FunctionVariable {
    std::string name;
    ptx::Variable variable;
    Symbol symbol;
  };

  void declare(Program& program, const ptx::Module& module, const Program* twin);
  void allocate(Symbol& symbol);
  static void initialise(const Symbol& symbol);

  GlobalMemory& memory_;
  std::deque<Program> programs_;
  std::vector<const Symbol*> functions_;
  std::vector<const Symbol*> variables_;
  std::map<std::pair<const ptx::Function*, std::string>, FunctionVariable> function_variables_;
};

}  // namespace simtcheck::sim
