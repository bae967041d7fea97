// The statements of one function.
#include <fmt/format.h>

#include <unordered_map>

#include "sim/ptx/constant.h"
#include "sim/ptx/declaration.h"
#include "sim/ptx/limits.h"
#include "sim/ptx/operand.h"
#include "sim/ptx/scanner.h"
#include "sim/ptx/scopes.h"
#include "sim/ptx/syntax.h"

namespace simtcheck::sim::ptx {
namespace {

// About the number of statements.
size_t count_semicolons(std::string_view text) {
  size_t count = 0;
  for (size_t at = text.find(';'); at != std::string_view::npos; at = text.find(';', at + 1)) ++count;
  return count;
}

class BodyReader {
 public:
  BodyReader(const Module& module, const Function& function, Body& body)
      : module_(module),
        function_(function),
        body_(body),
        scanner_(&function.body.front(), function.body_line),
        scopes_(body),
        declarations_(scanner_, body.names),
        operands_(scanner_, scopes_, module, function, body) {}

  void read() {
    body_.statements.reserve(std::min(count_semicolons(function_.body), function_.body.size() / 16));
    scanner_.expect('{');
    scopes_.open();
    declare_vector_parameters(function_.results);
    declare_vector_parameters(function_.parameters);
    while (scopes_.depth() > 0) read_statement();
  }

 private:
  struct Position {
    uint32_t file, line, column;
    bool operator==(const Position&) const = default;
  };
  struct HashPosition {
    size_t operator()(const Position& p) const { return (size_t{p.file} * 1000003 + p.line) * 1000003 + p.column; }
  };

  // The fields come in order, so the last one seen gives the vector's length.
  void declare_vector_parameters(const std::vector<Variable>& parameters) {
    for (const Variable& parameter : parameters) {
      for (const uint32_t fields : {2, 4}) {
        if (parameter.name.ends_with(kFields[fields - 1]))
          scopes_.declare(parameter.name.substr(0, parameter.name.size() - 2), 0, fields);
      }
    }
  }

  void read_statement() {
    if (scanner_.peek() == '.') return read_directive();
    if (scanner_.accept(';')) return;
    if (scanner_.accept('}')) return scopes_.close();
    if (scanner_.at("@@DWARF")) return scanner_.skip_line();
    if (scanner_.accept('{')) {
      if (scopes_.depth() == kMaxNesting) scanner_.fail(fmt::format("scopes nest more than {} deep", kMaxNesting));
      return scopes_.open();
    }
    read_label_or_instruction();
  }

  void read_label_or_instruction() {
    const char* start = scanner_.position();
    Statement statement{.ptx_line = scanner_.line(), .origin = origin_};
    if (scanner_.accept('@')) statement.guard = operands_.read_guard();
    if (!scanner_.at_name()) scanner_.fail_expected("an instruction");
    statement.opcode = scanner_.name();
    if (!statement.guard && scanner_.accept(':')) return read_after_label(statement.opcode);

    modifiers_.clear();
    while (scanner_.peek() == '.') modifiers_.push_back(scanner_.dotted());
    statement.modifiers = modifiers_;
    statement.operands = operands_.read_operands(statement.opcode);
    scanner_.expect(';');
    statement.text = scanner_.since(start);
    body_.statements.push_back(std::move(statement));
  }

  void read_after_label(std::string_view label) {
    if (scanner_.accept_word(".callprototype") || scanner_.accept_word(".calltargets")) return scanner_.skip_past(';');
    if (scanner_.accept_word(".branchtargets")) return scopes_.declare_targets(label, read_branch_targets());
    if (!body_.labels.emplace(scopes_.declare_label(label), body_.statements.size()).second)
      scanner_.fail(fmt::format("the label {} is defined twice", label));
  }

  std::vector<std::string_view> read_branch_targets() {
    std::vector<std::string_view> targets;
    do {
      const std::string_view name = scanner_.name();
      if (scanner_.peek() != '<') {
        targets.push_back(name);
        continue;
      }
      for (uint32_t i = 0, count = declarations_.read_range(); i < count; ++i)
        targets.emplace_back(body_.names.emplace_back(fmt::format("{}{}", name, i)));
    } while (scanner_.accept(','));
    scanner_.expect(';');
    return targets;
  }

  void read_directive() {
    if (scanner_.accept_word(".loc")) return read_loc();
    if (scanner_.accept_word(".pragma")) return scanner_.skip_past(';');
    if (scanner_.at_word(".file") || scanner_.at_word(".target")) return scanner_.skip_line();
    const Linkage linkage = declarations_.read_linkage();
    if (scanner_.at_word(".func")) return scanner_.skip_past(';');  // Inline PTX may declare what it calls.
    if (!declarations_.at_state_space()) scanner_.fail_expected("a declaration or an instruction");
    for (Declared& declared : declarations_.read_statement(linkage)) {
      if (declared.variable.space == Space::reg) {
        add_registers(declared);
        continue;
      }
      Variable& variable = body_.variables.emplace_back(std::move(declared.variable));
      for (Relocation& relocation : variable.relocations) relocation.symbol = scopes_.resolve(relocation.symbol).name;
      if (linkage != Linkage::external) variable.name = scopes_.declare(variable.name, 0, 1);
    }
  }

  void add_registers(const Declared& declared) {
    registers_ += std::max(declared.count, declared.fields);
    if (registers_ > kMaxRegisters) scanner_.fail(fmt::format("a function has more than {} registers", kMaxRegisters));
    const std::string_view name = scopes_.declare(declared.variable.name, declared.count, declared.fields);
    if (declared.fields == 1) return body_.registers.push_back({name, declared.variable.type, declared.count});
    for (size_t field = 0; field < declared.fields; ++field)
      body_.registers.push_back({scopes_.field_name(name, field), declared.variable.type});
  }

  Position read_position() { return {scanner_.small_integer(), scanner_.small_integer(), scanner_.small_integer()}; }

  // `.loc file line column, function_name label, inlined_at file line column`
  void read_loc() {
    const Position position = read_position();
    Origin origin{.file = position.file, .line = position.line};
    while (scanner_.accept(',')) {
      if (scanner_.accept_word("function_name")) {
        const std::string_view label = scanner_.peek() == '.' ? scanner_.dotted() : scanner_.name();
        if (read_offset(scanner_) == 0) origin.function_label = label;
      } else if (scanner_.accept_word("inlined_at")) {
        // It means the latest .loc at that position, which may itself have been inlined.
        const Position call = read_position();
        const auto found = latest_.find(call);
        origin.inlined_at = found != latest_.end() ? found->second : add_origin({call.file, call.line});
      } else {
        scanner_.fail_expected("function_name or inlined_at");
      }
    }
    latest_[position] = origin_ = add_origin(origin);
  }

  int32_t add_origin(Origin origin) {
    const auto index = static_cast<int32_t>(body_.origins.size());
    if (origin.inlined_at >= 0) origin.user_frame = body_.origins[origin.inlined_at].user_frame;
    // Line 0 is the compiler's own code, for which the call says more.
    if (!module_.toolkit_files.contains(origin.file) && (origin.line != 0 || origin.user_frame < 0))
      origin.user_frame = index;
    body_.origins.push_back(origin);
    return index;
  }

  const Module& module_;
  const Function& function_;
  Body& body_;
  Scanner scanner_;
  Scopes scopes_;
  DeclarationReader declarations_;
  OperandReader operands_;
  std::vector<std::string_view> modifiers_;
  std::unordered_map<Position, int32_t, HashPosition> latest_;
  int32_t origin_ = -1;
  uint64_t registers_ = 0;
};

}  // namespace

Body parse_body(const Module& module, const Function& function) {
  Body body;
  if (!function.body.empty()) BodyReader(module, function, body).read();
  return body;
}

}  // namespace simtcheck::sim::ptx
