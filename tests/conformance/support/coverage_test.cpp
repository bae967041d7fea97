// Holds docs/reference/support.md to the suite, and uses the suite's statements to check that lowering refuses
// malformed ones.
#include <gtest/gtest.h>

#include <fstream>
#include <set>

#include "sim/base/refused.h"
#include "sim/isa/lower.h"
#include "tests/conformance/kernel.h"

namespace {

using namespace simtcheck::sim;

const std::filesystem::path kSource = SIMTCHECK_SOURCE_DIR;

// One statement for each spelling in the suite.
class Spellings {
 public:
  Spellings() {
    for (const auto& file : std::filesystem::directory_iterator(kSource / "tests/conformance/forms")) {
      const conformance::Suite suite = conformance::read_suite(file.path());
      const ptx::Module& module =
          *modules_.emplace_back(ptx::parse_module(conformance::module_text(suite.declarations, suite.forms)));
      for (const ptx::Function& function : module.functions)
        add(bodies_.emplace_back(ptx::parse_body(module, function)));
    }
  }

  std::vector<ptx::Statement> statements;

 private:
  void add(ptx::Body& body) {
    for (const ptx::Statement& statement : std::exchange(body.statements, {})) {
      if (seen_.emplace(statement.opcode, statement.modifiers).second) statements.push_back(statement);
    }
  }

  std::vector<std::unique_ptr<ptx::Module>> modules_;
  std::deque<ptx::Body> bodies_;
  std::set<std::pair<std::string_view, std::vector<std::string_view>>> seen_;
};

const std::vector<ptx::Statement>& statements() {
  static const Spellings spellings;
  return spellings.statements;
}

// The words in backquotes in the table that is headed "Family".
std::set<std::string> documented_opcodes() {
  std::ifstream document(kSource / "docs/reference/support.md");
  std::string line;
  while (std::getline(document, line) && !line.starts_with("| Family |")) {
  }
  std::set<std::string> opcodes;
  while (std::getline(document, line) && line.starts_with('|')) {
    std::istringstream row(line);
    for (std::string outside, inside; std::getline(row, outside, '`') && std::getline(row, inside, '`');)
      opcodes.insert(inside);
  }
  return opcodes;
}

class Discard final : public isa::Builder {
 public:
  void emit(isa::Operation /*operation*/) override {}
  void emit(const ptx::Statement& statement) override { isa::lower(statement, *this); }
  ptx::Term temporary(ptx::Type /*type*/) override { return {.form = ptx::Term::Form::name, .name = "%temporary"}; }
  std::optional<ptx::Type> register_type(const ptx::Term& /*term*/) const override { return ptx::Type::b64; }
};

template <class Damage>
void expect_refused_after(Damage damage) {
  Discard builder;
  size_t checked = 0;
  for (ptx::Statement statement : statements()) {
    // Only the decoder splits a .b128 register.
    if (statement.has("b128") || !isa::lower(statement, builder)) continue;
    damage(statement);
    EXPECT_THROW(isa::lower(statement, builder), Refused) << statement.text;
    ++checked;
  }
  EXPECT_GT(checked, 2000U);
}

TEST(Support, ListsExactlyTheOpcodesInTheSuite) {
  std::set<std::string> tested;
  for (const ptx::Statement& statement : statements()) tested.emplace(statement.opcode);
  const std::set<std::string> documented = documented_opcodes();
  for (const std::string& opcode : documented) EXPECT_TRUE(tested.contains(opcode)) << opcode << " is not in the suite";
  for (const std::string& opcode : tested) EXPECT_TRUE(documented.contains(opcode)) << opcode << " is not documented";
}

TEST(Lowering, RefusesAnUnknownModifier) {
  expect_refused_after([](ptx::Statement& statement) { statement.modifiers.emplace_back("unheard_of"); });
}

TEST(Lowering, RefusesASurplusType) {
  expect_refused_after([](ptx::Statement& statement) { statement.modifiers.emplace_back("u64"); });
}

TEST(Lowering, RefusesMissingOperands) {
  expect_refused_after([](ptx::Statement& statement) { statement.operands.resize(1); });
  expect_refused_after([](ptx::Statement& statement) { statement.operands.clear(); });
}

TEST(Lowering, RefusesSurplusOperands) {
  expect_refused_after([](ptx::Statement& statement) { statement.operands.resize(statement.operands.size() + 2); });
}

TEST(Lowering, RefusesAConstantDestination) {
  expect_refused_after([](ptx::Statement& statement) {
    // These hand their first operand to `ld` or `st`, which are the decoder's to refuse.
    if (statement.opcode == "stmatrix" || statement.opcode == "wmma") statement.operands.clear();
    if (!statement.operands.empty()) statement.operands[0] = {};
  });
}

}  // namespace
