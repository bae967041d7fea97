#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>
#include <functional>
#include <sstream>

#include "sim/base/refused.h"
#include "sim/ptx/syntax.h"

namespace simtcheck::sim {

inline const std::string kHeader = ".version 8.0\n.target sm_90\n.address_size 64\n";

inline std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file) << path;
  return (std::ostringstream() << file.rdbuf()).str();
}

inline testing::AssertionResult refuses(const std::function<void()>& action, std::string_view words) {
  try {
    action();
  } catch (const Refused& refused) {
    if (std::string_view(refused.what()).find(words) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "no '" << words << "' in: " << refused.what();
  }
  return testing::AssertionFailure() << "nothing was refused; expected: " << words;
}

// A module with the body of its last definition.
struct Parsed {
  explicit Parsed(std::string text) : module(ptx::parse_module(std::move(text))) {
    for (const ptx::Function& each : module->functions) {
      if (each.body_line > function.body_line) function = each;
    }
    body = ptx::parse_body(*module, function);
  }

  std::unique_ptr<ptx::Module> module;
  ptx::Function function;
  ptx::Body body;
};

// The statements start on line 5.
inline Parsed parse_kernel(const std::string& statements, const std::string& after = "") {
  return Parsed(kHeader + ".entry k() {\n" + statements + "\n}\n" + after);
}

inline std::string show(const ptx::Term& term) {
  using Form = ptx::Term::Form;
  std::string parts;
  for (const ptx::Term& part : term.parts)
    parts += (parts.empty() ? "" : term.form == Form::pair ? "|" : " ") + show(part);
  const auto value = static_cast<int64_t>(term.value);
  switch (term.form) {
    case Form::name:
      return fmt::format("{}{}{}{}", term.negated ? "!" : "", term.name, term.selector.empty() ? "" : "/",
                         term.selector) +
             (value != 0 ? fmt::format("{:+}", value) : "");
    case Form::integer:
      return std::to_string(value);
    case Form::f32:
      return fmt::format("0f{:08x}", term.value);
    case Form::f64:
      return fmt::format("0d{:016x}", term.value);
    case Form::address:
      return fmt::format("[{}{:+}]", term.name, value);
    case Form::vector:
      return "{" + parts + "}";
    case Form::list:
      return "(" + parts + ")";
    case Form::pair:
      return parts;
    case Form::sink:
      break;
  }
  return "_";
}

inline std::string show(const ptx::Body& body) {
  std::string text;
  for (const ptx::Statement& statement : body.statements) {
    if (!text.empty()) text += "; ";
    if (statement.guard) text += "@" + show(*statement.guard) + " ";
    text += statement.opcode;
    for (const std::string_view modifier : statement.modifiers) text += fmt::format(".{}", modifier);
    for (const ptx::Term& operand : statement.operands) text += " " + show(operand);
  }
  return text;
}

}  // namespace simtcheck::sim
