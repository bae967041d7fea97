#include "sim/ptx/operand.h"

#include <fmt/format.h>

#include "sim/ptx/constant.h"

namespace simtcheck::sim::ptx {
namespace {

using Form = Term::Form;

Term constant_term(Constant constant) {
  if (constant.is_integer()) return {.form = Form::integer, .value = constant.bits};
  return {.form = constant.kind == Constant::Kind::f32 ? Form::f32 : Form::f64, .value = constant.bits};
}

// "b0", "h10" or "b3210"
bool is_video_selector(std::string_view word) {
  return word.size() > 1 && (word[0] == 'b' || word[0] == 'h') && is_digit(word[1]);
}

}  // namespace

Term OperandReader::read_guard() {
  const bool negated = scanner_.accept('!');
  return {.form = Form::name, .name = scopes_.resolve(scanner_.name()).name, .negated = negated};
}

std::vector<Term> OperandReader::read_operands(std::string_view opcode) {
  if (scanner_.peek() == ';') return {};
  opcode_ = opcode;
  scratch_.clear();
  do {
    scratch_.push_back(read_operand());
  } while (scanner_.accept(','));
  return {std::make_move_iterator(scratch_.begin()), std::make_move_iterator(scratch_.end())};
}

Term OperandReader::read_operand() {
  Term first = read_term();
  if (!scanner_.accept('|')) return first;
  return {.form = Form::pair, .parts = {std::move(first), read_term()}};
}

Term OperandReader::read_term() {
  if (at_symbol(scanner_)) return read_name();
  if (scanner_.accept('[')) return read_address();
  if (scanner_.accept('{')) return read_parts(Form::vector, '}');
  if (opcode_ == "call" && scanner_.accept('(')) return read_parts(Form::list, ')');
  if (scanner_.peek() == '!' || scanner_.peek() == '-') {
    Scanner ahead = scanner_;
    ahead.advance(1);
    if (at_symbol(ahead)) {
      scanner_.advance(1);
      Term term = read_name();
      term.negated = true;
      return term;
    }
  }
  return constant_term(read_constant(scanner_));
}

Term OperandReader::read_name() {
  const std::string_view written = scanner_.name();
  if (written == "_") return {.form = Form::sink};
  const Scopes::Meaning meaning = scopes_.resolve(written);
  Term term = meaning.fields > 1 ? read_field(meaning) : Term{.form = Form::name, .name = meaning.name};
  if (scanner_.peek() == '.') {
    const std::string_view suffix = scanner_.dotted();
    if (is_video_selector(suffix)) {
      term.selector = suffix;
    } else {
      term.name = scanner_.since(&written.front());  // `%tid.x`
    }
  }
  if (scanner_.accept('[')) return read_element(term.name);
  term.value = read_offset(scanner_);
  return term;
}

Term OperandReader::read_field(const Scopes::Meaning& vector) {
  const auto field_term = [&](size_t field) {
    return Term{.form = Form::name, .name = scopes_.field_name(vector.name, field)};
  };
  if (scanner_.peek() != '.') {
    Term whole{.form = Form::vector};
    for (size_t field = 0; field < vector.fields; ++field) whole.parts.push_back(field_term(field));
    return whole;
  }
  const std::string_view suffix = scanner_.dotted();
  const size_t found = suffix.size() == 1 ? std::string_view("xyzwrgba").find(suffix[0]) : std::string_view::npos;
  if (found == std::string_view::npos || found % 4 >= vector.fields)
    scanner_.fail(fmt::format("the vector {} has no field .{}", vector.name, suffix));
  return field_term(found % 4);
}

// `array[index]`, which counts in elements.
Term OperandReader::read_element(std::string_view array) {
  if (at_symbol(scanner_)) {
    const Scanner::Nested nested(scanner_);
    Term indexed{.form = Form::list, .parts = {{.form = Form::name, .name = array}, read_name()}};
    scanner_.expect(']');
    return indexed;
  }
  const uint64_t offset = read_integer(scanner_) * element_size(array);
  scanner_.expect(']');
  const bool takes_address = opcode_ == "mov" || opcode_ == "cvta";
  return {.form = takes_address ? Form::name : Form::address, .name = array, .value = offset};
}

Term OperandReader::read_address() {
  const Scanner::Nested nested(scanner_);
  Term term = at_symbol(scanner_) ? read_name() : Term{.value = read_integer(scanner_)};
  if (scanner_.accept(',')) {  // A texture, surface or tensor, and then its coordinates.
    Term all = read_parts(Form::list, ']');
    all.parts.insert(all.parts.begin(), std::move(term));
    return all;
  }
  if (term.form == Form::vector || term.form == Form::sink) scanner_.fail("this is not an address");
  if (term.form != Form::list) term.form = Form::address;
  scanner_.expect(']');
  scanner_.accept_word(".unified");
  return term;
}

Term OperandReader::read_parts(Form form, char close) {
  const Scanner::Nested nested(scanner_);
  Term whole{.form = form};
  if (close == ')' && scanner_.accept(close)) return whole;
  do {
    Term part = read_term();
    if (close == ')' && part.form == Form::vector) {  // A vector register is passed field by field.
      whole.parts.insert(whole.parts.end(), part.parts.begin(), part.parts.end());
    } else {
      whole.parts.push_back(std::move(part));
    }
  } while (scanner_.accept(','));
  scanner_.expect(close);
  return whole;
}

uint32_t OperandReader::element_size(std::string_view array) {
  const auto add = [&](const Variable& variable) { element_types_[variable.name] = variable.type; };
  if (element_types_.empty()) {
    for (const auto* list : {&module_.variables, &function_.results, &function_.parameters})
      std::ranges::for_each(*list, add);
  }
  for (; indexed_locals_ < body_.variables.size(); ++indexed_locals_) add(body_.variables[indexed_locals_]);
  const auto found = element_types_.find(array);
  if (found == element_types_.end()) scanner_.fail(fmt::format("no array {} has been declared", array));
  return size_of(found->second);
}

}  // namespace simtcheck::sim::ptx
