// Any text is either read or refused, and what is read is safe for the decoder to index.
#include <cassert>

#include "sim/base/refused.h"
#include "sim/ptx/syntax.h"

namespace {

using namespace simtcheck::sim;

void check_variable(const ptx::Variable& variable) {
  assert(variable.initial.size() <= variable.size);
  for (const ptx::Relocation& relocation : variable.relocations)
    assert(relocation.offset + relocation.size <= variable.initial.size());
}

void check_function(const ptx::Module& module, const ptx::Function& function) {
  const ptx::Body body = ptx::parse_body(module, function);
  std::ranges::for_each(body.variables, check_variable);
  for (const auto& [label, index] : body.labels) assert(index <= body.statements.size());
  for (const ptx::Statement& statement : body.statements)
    assert(ptx::source_line(module, function, body, statement).ptx_line >= function.body_line);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  try {
    const auto module = ptx::parse_module({data, size});
    std::ranges::for_each(module->variables, check_variable);
    for (const ptx::Function& function : module->functions) check_function(*module, function);
  } catch (const Refused& refused) {
    assert(*refused.what() != '\0');
  }
  return 0;
}
