#include "sim/mutate/mutate.h"

#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "sim/mutate/changes.h"

namespace simtcheck::sim {
namespace {

using ptx::Statement;

// Decides which statements of one function are the user's to mutate, and names their mutants.
class Candidates {
 public:
  Candidates(const ptx::Module& module, const ptx::Function& function, const ptx::Body& body)
      : module_(module), function_(function), body_(body) {
    for (const Statement& statement : body.statements) {
      for (const ptx::Term& term : statement.operands) {
        if (term.form == ptx::Term::Form::address) plumbing_.insert(term.name);
      }
    }
    for (size_t i = 0; i + 2 < body.statements.size(); ++i) note_division_shortcut(i);
  }

  // Empty if the change does not apply here.
  std::string id_of(const Change& change, const Statement& statement) {
    if (!change.fits(statement) || (!change.synchronises && is_plumbing(statement))) return {};
    if (module_.files.empty()) return fmt::format("{}@{}:{}", function_.name, statement.ptx_line, change.name);
    if (statement.origin < 0) return {};
    // The toolkit's arithmetic is its own affair, but the user chose the atomic or barrier that a call inlines.
    const int32_t user_frame = body_.origins[statement.origin].user_frame;
    if (user_frame < 0 || (user_frame != statement.origin && !change.synchronises)) return {};
    const ptx::Origin& frame = body_.origins[user_frame];
    if (frame.line == 0 || !module_.files.contains(frame.file)) return {};
    return fmt::format("{}:{}:{}", path_of(frame.file), frame.line, change.name);
  }

 private:
  // Before a 64-bit division, the compiler asks whether 32 bits would do: `((a | b) & high_half) == 0`.
  void note_division_shortcut(size_t index) {
    const Statement& mask = body_.statements[index];
    if (mask.opcode != "and" || mask.operands.size() != 3 || mask.operands[2].value != ~uint64_t{0} << 32) return;
    const Statement& test = body_.statements[index + 1];
    if (test.opcode != "setp" || test.operands.empty() || body_.statements[index + 2].opcode != "bra") return;
    plumbing_.insert({mask.operands[0].name, test.operands[0].name});
    if (index > 0 && body_.statements[index - 1].opcode == "or") plumbing_.insert(mask.operands[1].name);
  }

  bool is_plumbing(const Statement& statement) const {
    return !statement.operands.empty() && !statement.operands[0].name.empty() &&
           plumbing_.contains(statement.operands[0].name);
  }

  // Two translation units may spell one header's path differently.
  const std::string& path_of(uint32_t file) {
    std::string& path = paths_[file];
    if (path.empty()) path = std::filesystem::path(module_.files.at(file)).lexically_normal();
    return path;
  }

  const ptx::Module& module_;
  const ptx::Function& function_;
  const ptx::Body& body_;
  std::set<std::string_view> plumbing_;  // Registers whose arithmetic is the compiler's, as is the `+` of `p[i]`.
  std::map<uint32_t, std::string> paths_;
};

// `doomed` is in rising order.
void remove_statements(ptx::Body& body, const std::vector<size_t>& doomed) {
  for (auto& [label, index] : body.labels) index -= std::ranges::lower_bound(doomed, index) - doomed.begin();
  for (const size_t index : doomed) body.statements[index].opcode = {};
  std::erase_if(body.statements, [](const Statement& statement) { return statement.opcode.empty(); });
}

}  // namespace

std::vector<Mutant> list_mutants(const ptx::Module& module, const ptx::Function& function, const ptx::Body& body) {
  Candidates candidates(module, function, body);
  std::set<std::string> listed;
  std::vector<Mutant> mutants;
  for (const Statement& statement : body.statements) {
    for (const Change& change : all_changes()) {
      const std::string id = candidates.id_of(change, statement);
      if (id.empty() || !listed.insert(id).second) continue;
      mutants.push_back({id, std::string(change.description), ptx::source_line(module, function, body, statement)});
    }
  }
  return mutants;
}

bool apply_mutant(std::string_view id, const ptx::Module& module, const ptx::Function& function, ptx::Body& body) {
  const Change* change = change_of(id);
  if (change == nullptr) return false;
  Candidates candidates(module, function, body);
  std::vector<size_t> hits;
  for (size_t i = 0; i < body.statements.size(); ++i) {
    if (candidates.id_of(*change, body.statements[i]) == id) hits.push_back(i);
  }
  if (change->make == nullptr) {
    remove_statements(body, hits);
  } else {
    for (const size_t index : hits) change->make(body.statements[index]);
  }
  return !hits.empty();
}

}  // namespace simtcheck::sim
