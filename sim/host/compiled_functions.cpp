#include "sim/host/compiled_functions.h"

#include "sim/base/refused.h"
#include "sim/binary/fatbin.h"

namespace simtcheck::sim::host {
namespace {

CompiledFunction describe(const ptx::Module& module, const ptx::Function& function) {
  const ptx::Body body = ptx::parse_body(module, function);
  std::set<std::pair<uint32_t, uint32_t>> places;
  for (const ptx::Statement& statement : body.statements) {
    for (int32_t at = statement.origin; at >= 0; at = body.origins[at].inlined_at)
      places.emplace(body.origins[at].file, body.origins[at].line);
  }
  CompiledFunction compiled{std::string(function.name), function.is_kernel};
  for (const auto& [file, line] : places) {
    if (line != 0 && module.files.contains(file) && !module.toolkit_files.contains(file))
      compiled.lines.push_back({module.files.at(file), line});
  }
  return compiled;
}

}  // namespace

std::vector<CompiledFunction> compiled_functions(const Library& library) {
  std::vector<CompiledFunction> all;
  try {
    for (std::string& text : library.texts ? std::vector(*library.texts) : binary::ptx_of_wrapper(library.wrapper)) {
      const std::unique_ptr<ptx::Module> module = ptx::parse_module(std::move(text));
      for (const ptx::Function& function : module->functions) {
        if (!function.body.empty()) all.push_back(describe(*module, function));
      }
    }
  } catch (const Refused&) {
    // Code that cannot be read cannot have run either. Its kernels are still named.
    for (const Function& function : library.functions) all.push_back({function.name, true});
    return all;
  }
  std::erase_if(all, [](const CompiledFunction& function) { return function.lines.empty(); });
  return all;
}

}  // namespace simtcheck::sim::host
